/* R's and WinBUGS's data files to tokens. The text has no zero byte. */
%option reentrant prefix="gm_r_" outfile="lex.yy.c"
%option 8bit full batch never-interactive nodefault noinput nounput noyywrap warn

%{
#include "grammar/r_parser.h"

#include "base/number.h"

#include <math.h>

#define YY_DECL int gm_r_scan(struct gm_r_node *token, struct gm_r_reader *r, yyscan_t yyscanner)
#define YY_USER_ACTION                                                                             \
    r->token.begin = r->token.end;                                                                 \
    r->token.end += (uint32_t)yyleng;

#define NUMBER(value) return (*token = gm_r_number(r, value), R_NUMBER)
#define WORD(kind) return (*token = gm_r_word(r, GM_R_##kind), R_##kind)
%}

%s TABLE

SPACE    [ \t\r\n\f\v]|\xC2\xA0|\xEF\xBB\xBF
LETTER   [A-Za-z]|[\xC3-\xE1\xE3-\xEE][\x80-\xBF]+
NAME     ({LETTER}|"."({LETTER}|[._]))({LETTER}|[0-9._])*
DECIMAL  ([0-9]+"."?[0-9]*|"."[0-9]+)([eE][-+]?[0-9]+)?
HEX      0[xX][0-9A-Fa-f]+("."[0-9A-Fa-f]*)?([pP][-+]?[0-9]+)?

%%

{SPACE}+|"#"[^\r\n]*            ;

[-+]?({DECIMAL}|{HEX})L?        {
    double value;
    if (!gm_r_read_numeral(r, &value))
        return R_GM_R_error;
    NUMBER(value);
}
NA|NA_real_|NA_integer_|NA_character_|NaN   NUMBER(gm_missing());
[-+]?Inf                        NUMBER(*yytext == '-' ? -INFINITY : INFINITY);
TRUE                            NUMBER(1);
FALSE                           NUMBER(0);

<TABLE>END                      { BEGIN(INITIAL); return R_END; }
<TABLE>[-+]?{DECIMAL}([-+.][0-9.]+)+   return R_STRAY;
{NAME}" "*"["" "*(","" "*[0-9]+" "*)*"]"   { BEGIN(TABLE); WORD(HEADING); }

{NAME}|"<pointer: "[^>\r\n]*">"                             WORD(NAME);
\"([^"\\]|\\(.|\n))*\"|'([^'\\]|\\(.|\n))*'                 WORD(TEXT);
`[^`\r\n]*`                                                 WORD(NAME);

"<-"                            return R_ARROW;
"("                             return gm_r_descend(r) ? '(' : R_GM_R_error;
")"                             { r->depth--; return ')'; }
[-=:,;]                         return yytext[0];

[-+]?{DECIMAL}[A-Za-z_][A-Za-z_0-9]*|[\xC0-\xFF][\x80-\xBF]*|.   return R_STRAY;
<<EOF>>                         { r->token.begin = r->token.end; return 0; }

%%

bool gm_r_read(struct gm_r_reader *r)
{
    if (yylex_init(&r->scanner) != 0)
        yy_fatal_error("gmrun: out of memory", NULL);
    yy_scan_bytes(r->token.source->text, (int)r->token.source->length, r->scanner);
    const bool is_valid = gm_r_parse(r) == 0;
    yylex_destroy(r->scanner);
    return is_valid;
}
