/* BUGS text to tokens. The text is valid UTF-8, with no zero byte. */
%option reentrant prefix="gm_bugs_yy" outfile="lex.yy.c"
%option 8bit batch never-interactive nodefault noinput nounput noyywrap warn

%{
#include "grammar/bugs_parser.h"

#define YY_DECL static bool scan(struct gm_reader *reader, int braces, yyscan_t yyscanner)
#define YY_USER_ACTION                                                                             \
    reader->scanned.begin = reader->scanned.end;                                                   \
    reader->scanned.end += (uint32_t)yyleng;

#define TOKEN(kind) gm_token_add(reader, kind)
/* The words that open a block are free for the model's own use inside one. */
#define OUTER(kind) gm_token_add(reader, braces ? BUGS_NAME : (kind))
#define STOP(help, ...) return gm_reject(reader->diag, reader->scanned, help, __VA_ARGS__)
#define PLAIN "outside its comments, a BUGS model has only names, numbers and plain operators"
%}

SPACE    [ \t\r\n\f\v]
/* A comment stops at U+2028 and U+2029, which an editor shows as line breaks. */
REMARK   [^\r\n\xE2]|\xE2[\x81-\xBF]|\xE2\x80[^\xA8\xA9]
NUMBER   ([0-9]+"."?[0-9]*|"."[0-9]+)([eE][-+]?[0-9]+)?
NAME     [A-Za-z][A-Za-z0-9._]*

%%

{SPACE}+|\xEF\xBB\xBF|\xC2\xA0|"#"{REMARK}*|"%_%"   ;
"/*"([^*]|"*"+[^*/])*"*"+"/"                       ;
"/*"([^*]|"*"+[^*/])*"*"*      { reader->scanned.end = reader->scanned.begin + 2;
                                 STOP("end it with */", "this comment is not closed"); }

data             OUTER(BUGS_DATA);
model            OUTER(BUGS_MODEL);
var              OUTER(BUGS_VAR);
in               TOKEN(BUGS_IN);
for              TOKEN(BUGS_FOR);
T/{SPACE}*"("    TOKEN(BUGS_TRUNCATED);
[IC]/{SPACE}*"(" TOKEN(BUGS_CENSORED);
{NAME}           TOKEN(BUGS_NAME);
{NUMBER}         TOKEN(BUGS_NUMBER);

"<-"             TOKEN(BUGS_ARROW);
"=="             TOKEN(BUGS_EQ);
"!="             TOKEN(BUGS_NE);
"<="             TOKEN(BUGS_LE);
">="             TOKEN(BUGS_GE);
"&&"             TOKEN(BUGS_AND);
"||"             TOKEN(BUGS_OR);
"%*%"            TOKEN(BUGS_MATMUL);
"**"             TOKEN('^');
"{"              { braces++; TOKEN('{'); }
"}"              { braces -= braces > 0; TOKEN('}'); }
[-+*/^<>=~!:;,()[\]]   TOKEN(yytext[0]);

"&"|"|"          STOP("write && or ||", "BUGS has no operator %s", yytext);
"%"[*/a-z]{0,8}"%"   STOP("for a remainder write a - b * trunc(a / b)", "BUGS has no operator %s", yytext);
[\xC2-\xF4][\x80-\xBF]+   { gm_token_pasted(reader, true); gm_help(reader->diag, PLAIN); return false; }
[!-~]            STOP(PLAIN, "the character %s has no meaning in a BUGS model", yytext);
.                STOP(NULL, "the control character U+%04X has no meaning in a model", (unsigned)yytext[0]);
<<EOF>>          return true;

%%

bool gm_bugs_scan(struct gm_reader *reader)
{
    yyscan_t scanner;
    if (yylex_init(&scanner) != 0)
        yy_fatal_error("gmrun: out of memory", NULL);
    yy_scan_bytes(reader->source->text, (int)reader->source->length, scanner);
    reader->scanned = (struct gm_span){.source = reader->source};
    const bool is_whole = scan(reader, 0, scanner);
    yylex_destroy(scanner);
    return is_whole;
}
