#include "model/draw_once.h"

#include "family/true_logs.h"
#include "model/fault.h"
#include "optimise/plan.h"

struct gm_machine *gm_draw_once(const struct gm_model *model, const struct gm_steps *steps,
                                uint64_t key, struct gm_diag *diag)
{
    const struct gm_plan *plan =
        gm_plan_new(model->ir, gm_with_true_logs(model->true_logs, steps), GM_PLAN_ONCE);
    struct gm_machine *machine = gm_machine_new(model->ir, 1, 1);
    struct gm_code *code = gm_compile(machine, &plan->all, GM_PREDICTION_NOISE);
    gm_machine_seed(machine, &key);
    const struct gm_fault *fault = model->ir->has_refused ? NULL : gm_run(code, 1);
    if (fault)
        gm_explain_fault(machine, fault, 0, 0, diag);
    if (!fault && !model->ir->has_refused)
        return machine;
    gm_machine_free(machine);
    return NULL;
}
