"""A file appears only once it is whole, and a failure harms no earlier one."""

import hashlib
import json
import os
import pty
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path

from commands import COUNTER, DICE, CommandTest, columns, disk_of

ENDLESS = "dice.gm -n 1e7 -t 1000"

# A sweep takes no time until the 20th, which takes hours.
STALLING = """
var int t = 0
var real w = 1
let n = if t < 20 then 1 else 10000
t | t ~ point(t + 1)
w | t ~ normal(sum(sum(sum(sin(t + i * j * k) for k in 1:n) for j in 1:n) for i in 1:n), sd = 1)
"""


class Failures(CommandTest):
    def test_a_path_that_cannot_be_written_is_found_before_sampling(self):
        for option in ["-o no/a.csv", "-o no/a.npy", "--coda no/a", "--summary no/a.txt",
                       "--report no/a.html", "--depfile no/a.d", "--checkpoint no/a"]:
            self.fails(f"dice.gm -b 1e14 --summary s.json -o d.csv {option}", "cannot write no/a")
            self.assertEqual(self.new_files(), [])

    def test_a_full_disk_harms_no_earlier_file(self):
        for option, name in [("-o a.csv", "a.csv"), ("-o a.npy", "a.npy"), ("--coda a", "achain1.txt"),
                             ("--summary a.json", "a.json"), ("--report a.html", "a.html")]:
            self.write(name, "earlier")
            self.fails(f"dice.gm {option}", "File too large", preexec_fn=disk_of(200))
            self.assertEqual((self.new_files(), self.read(name)), ([name], "earlier"))
            (self.folder / name).unlink()

    def test_a_failed_write_ends_the_run(self):
        self.fails("dice.gm -n 1e12 --summary none -o a.csv", "a.csv", preexec_fn=disk_of(10**5))

    def test_a_closed_pipe_is_an_error(self):
        for options in ["", "-n 1e12 --summary none -o -", "--explain"]:
            reader, writer = os.pipe()
            os.close(reader)
            self.fails(f"dice.gm {options}", "Broken pipe", stdout=writer)
            os.close(writer)

    def test_a_closed_standard_error_sends_no_warning_into_a_file(self):
        self.gmrun("dice.gm -n 10 --report a.html", preexec_fn=lambda: os.close(2))
        self.assertNotIn("gmrun: warning", self.read("a.html")[:100])

    def test_an_output_never_replaces_an_input(self):
        self.write("data.json", '{"step": 2}')
        self.fails("counter.gm -d data.json --summary ./data.json", "this run reads")
        self.fails("counter.gm --report counter.gm", "this run reads")
        self.fails("counter.gm -o a.csv --checkpoint a.csv", "this run reads")
        self.fails("--summarize a.csv.partial -o a.csv", "this run reads")
        self.fails("counter.gm -o a.csv --summary a.csv", "is writing it")
        self.assertEqual((self.new_files(), self.read("data.json")), (["data.json"], '{"step": 2}'))

    def test_no_side_file_or_passing_name_replaces_an_input(self):
        os.symlink(".", self.folder / "here")
        for name, option in [("achain4.txt", "--coda a"), ("achain7.txt.partial", "--coda a --first-chain 6"),
                             ("a.npy.names", "-o here/a.npy"), ("a.npy.names.unfinished", "-o a.npy"),
                             ("a.csv.unfinished", "-o a.csv"), ("a.txt.unfinished", "--summary a.txt"),
                             ("a.unfinished", "--checkpoint a"), ("a.partial", "--checkpoint a")]:
            self.write(name, '{"step": 2}')
            self.fails(f"counter.gm -d {name} {option}", f"destroy {name}, which this run reads")
            self.assertEqual((self.new_files(), self.read(name)), ([name, "here"], '{"step": 2}'))
            (self.folder / name).unlink()

    def test_no_output_replaces_a_side_file_of_saved_draws(self):
        self.gmrun("dice.gm -n 5 --coda s -o s.npy")
        os.link(self.folder / "s.npy", self.folder / "tchain2.txt")
        before = {name: (self.folder / name).read_bytes() for name in self.new_files()}
        for call in ["sindex.txt --summary schain1.txt", "s.npy --depfile s.npy.names", "s.npy --coda t"]:
            self.fails(f"--summarize {call}", "this run reads")
        self.assertEqual({name: (self.folder / name).read_bytes() for name in self.new_files()}, before)

    def test_outputs_that_cannot_all_be_written_are_refused_before_sampling(self):
        (self.folder / "bchain3.txt").mkdir()
        for options in ["--coda a --summary achain2.txt", "-o a.csv --depfile a.csv.partial",
                        "-o a.csv --checkpoint a.csv.unfinished", "--coda a --checkpoint achain1.txt",
                        "--coda b"]:
            self.fails(f"dice.gm -b 1e14 {options}", "cannot write")
            self.assertEqual(self.new_files(), ["bchain3.txt"])

    def test_many_chains_of_coda_need_few_descriptors(self):
        self.gmrun("dice.gm -n 2 -c 40 --coda a --summary none",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
        self.assertEqual(len(self.new_files()), 41)


@unittest.skipUnless(shutil.which("strace"), "strace is not installed")
class Syncing(CommandTest):
    def calls(self, arguments):
        """Each sync, with the name of its file or folder, and each rename, with the new name."""
        result = subprocess.run(["strace", "-fy", "-e", "trace=/sync$|^rename", *self.words(arguments)],
                                cwd=self.folder, capture_output=True, text=True, check=False,
                                env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"})
        if "exited with" not in result.stderr:
            self.skipTest("strace cannot trace here")
        self.assertEqual(result.returncode, 0, result.stderr)
        found = re.findall(r'(sync|rename)\w*\(.*[<"]([^<"]*)[>"][^<"]*= 0', result.stderr)
        return [(call, os.path.basename(path)) for call, path in found]

    def test_a_file_is_synced_before_it_is_named_and_its_folder_after(self):
        calls = self.calls("dice.gm -n 5 -c 2 -o a.npy --coda a --summary a.json --report a.html "
                           "--depfile a.d --checkpoint saved")
        self.assertEqual(len(self.new_files()), 9)
        for name in self.new_files():
            named = calls.index(("rename", name))
            self.assertIn(("sync", f"{name}.unfinished"), calls[:named])
            self.assertIn(("sync", self.folder.name), calls[named:])

    def test_a_run_without_files_waits_for_no_disk(self):
        self.assertEqual(self.calls("dice.gm -n 5"), [])


class Pipes(CommandTest):
    def test_draws_are_summarised_from_a_pipe(self):
        expected = self.gmrun("dice.gm --summary csv").stdout
        for name in ["-", "/dev/stdin"]:
            piped = self.gmrun(f"--summarize {name} --summary csv", input=self.draws("dice.gm"))
            self.assertEqual(piped.stdout, expected)
        self.fails("--summarize -", "-:2: expected a number", input="x\noops\n")


class Signals(CommandTest):
    def test_an_interrupted_run_keeps_a_prefix_of_each_chain(self):
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            self.write("a.csv", "earlier")
            process = self.start(f"{ENDLESS} -o a.csv --summary s.json --depfile a.d")
            self.await_bytes(process, "a.csv.unfinished", 1)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assertEqual(self.new_files(), ["a.csv", "a.csv.partial", "s.json.partial"])
            self.assertEqual(self.read("a.csv"), "earlier")
            self.assertIs(json.loads(self.read("s.json.partial"))["partial"], True)

            kept = columns(self.read("a.csv.partial"))["y"]
            whole = columns(self.draws(f"{ENDLESS} -n {max(map(len, kept.values()))}"))["y"]
            self.assertEqual(kept, {k: whole[k][:len(kept[k])] for k in kept})

    def test_a_signal_during_the_burnin_ends_the_run(self):
        process = self.start("dice.gm -b 1e14 -o a.npy --report a.html")
        self.await_bytes(process, "a.npy.unfinished", 0)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertIn("partial", process.stdout.read().lower())
        self.assertTrue(all(name.endswith(".partial") for name in self.new_files()))

    def await_stall(self, process):
        """Waits for half a second of the run's own time, which a busy machine does not shorten."""
        stat = Path(f"/proc/{process.pid}/stat")
        while int(stat.read_text().rpartition(")")[2].split()[11]) < os.sysconf("SC_CLK_TCK") / 2:
            self.assertIsNone(process.poll())
            time.sleep(0.01)

    def test_a_signal_within_an_endless_step_keeps_every_draw_and_the_last_state(self):
        self.write("stalling.gm", STALLING)
        run = "stalling.gm --no-check -c 1 -b 0 --checkpoint saved"
        # Epochs of 8 sweeps leave some draws in hand when the stall comes.
        self.draws(f"{run} -n 1")
        saved = (self.folder / "saved").read_bytes()
        body = saved[48:72] + struct.pack("Q", 8) + saved[80:]
        (self.folder / "saved").write_bytes(saved[:32] + hashlib.md5(body).digest() + body)

        process = self.start(f"{run} -n 30 -o a.csv --summary s.json")
        self.await_stall(process)
        process.terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)
        self.assertEqual(self.new_files(), ["a.csv.partial", "s.json.partial", "saved"])
        kept = columns(self.read("a.csv.partial"))
        self.assertEqual(kept["t"][1], [str(t) for t in range(1, 20)])
        self.assertEqual(json.loads(self.read("s.json.partial"))["draws"], 19)
        self.assertIn(struct.pack("IIQ", 2, 0, 16), (self.folder / "saved").read_bytes())
        self.assertEqual(columns(self.draws(f"{run} -n 19")), kept)

    def test_an_endless_step_is_stopped_in_every_mode(self):
        self.write("stalling.gm", STALLING)
        self.write("stalled.gm", STALLING.replace("t = 0", "t = 50"))
        for call in ["stalling.gm --no-check", "stalling.gm --no-check --compare", "stalled.gm --check",
                     "stalled.gm --summary s.json"]:
            process = self.start(call)
            self.await_stall(process)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), -signal.SIGINT, call)
            self.assertEqual([name for name in self.new_files() if not name.endswith(".partial")], [])

    def test_the_summary_of_a_long_interrupted_run_is_thinned_but_has_the_whole_mean(self):
        self.write("wide.gm", COUNTER + "let u[i in 1:100] = t / 100 + i\nmonitor u")
        process = self.start("wide.gm --no-check -c 1 -b 0 -t 100 -n 1e6 -o a.npy --summary s.json")
        self.await_bytes(process, "a.npy.unfinished", 8 * 100 * 40000)
        process.terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)
        summary = json.loads(self.read("s.json.partial"))
        self.assertGreater(summary["summary_thin"], 1)
        self.assertAlmostEqual(summary["variables"][0]["mean"], (summary["draws"] + 1) / 2 + 1)

    def test_a_second_signal_leaves_no_unfinished_file(self):
        # Nobody reads the draws, so the first signal cannot end the run.
        process = self.start("dice.gm -n 1e12 -o - --coda a --summary a.json")
        process.stdout.read(1)
        self.await_bytes(process, "aindex.txt.unfinished", 0)
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            time.sleep(0.1)
        self.assertEqual((process.returncode, self.new_files()), (-signal.SIGINT, []))

    def test_a_terminal_gets_a_progress_bar_which_goes_again(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        process = self.start(f"{ENDLESS} --summary none", stderr=terminal)
        self.assertRegex(os.read(screen, 1000), rb"\r\[[#-]+\] +\d+% +\d+:\d\d:\d\d left")
        process.terminate()
        process.wait()
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 1000)
        self.assertTrue(shown.endswith(b"\r\033[K$"), shown)


class Depfiles(CommandTest):
    def test_the_rule_names_the_results_and_every_file_read(self):
        self.write("step.json", '{"step": 2}')
        self.write("start.json", '{"t": 2}')
        self.gmrun("counter.gm -n 5 -d step.json --init start.json -o a.csv --summary a.txt "
                   "--depfile a.d")
        self.assertEqual(self.read("a.d"), "a.txt a.csv: counter.gm step.json start.json\n"
                                           "counter.gm:\nstep.json:\nstart.json:\n")

    @unittest.skipUnless(shutil.which("make"), "make is not installed")
    def test_make_reads_awkward_paths_as_they_are(self):
        self.write("Makefile", "%.csv: ; @:\ninclude a.d\n")
        for stem in ["a b", "a#b", "$(shell x) $a", "=a", "a=b", "a:b", "a%b", 'a<"b', "a*[b]?",
                     "a|b", "a\\ b", "a\\b", "a\\b*", "a\\ [b]"]:
            model, target = self.folder / f"{stem}.gm", self.folder / f"{stem}.csv"
            self.write(model.name, DICE)
            self.gmrun([model.name, "-n", "1", "-o", target.name, "--depfile", "a.d"])
            # Make takes an argument with = for a setting, and no target with % for its default.
            goal = [] if "=" in stem else [target.name]
            for model_time, is_stale in [(1, False), (3, True)]:
                os.utime(target, (2, 2))
                os.utime(model, (model_time, model_time))
                asked = subprocess.run(["make", "-rq", *goal], cwd=self.folder,
                                       env={"PATH": os.environ["PATH"]}, check=False)
                self.assertEqual(asked.returncode, is_stale, self.read("a.d"))

    @unittest.skipUnless(shutil.which("make"), "make is not installed")
    def test_make_reads_names_that_look_like_its_own_syntax(self):
        self.write("Makefile", "a.txt: ; @:\ninclude a.d\n")
        for name in ["a&", "include", "define", "export", "private", " a"]:
            self.write(name, DICE)
            self.gmrun([name, "-n", "1", "--summary", "a.txt", "--depfile", "a.d"])
            for model_time, is_stale in [(1, False), (3, True)]:
                os.utime(self.folder / "a.txt", (2, 2))
                os.utime(self.folder / name, (model_time, model_time))
                asked = subprocess.run(["make", "-rq"], cwd=self.folder,
                                       env={"PATH": os.environ["PATH"]}, check=False)
                self.assertEqual(asked.returncode, is_stale, self.read("a.d"))

    def test_a_path_that_make_cannot_read_is_refused(self):
        for name in ["a\nb", "a\fb", "a ", "~a", "./~", ".IGNORE", "a(b)", "a%*"]:
            self.fails(["dice.gm", "--depfile", name], "--depfile cannot name")
        self.assertEqual(self.new_files(), [])
