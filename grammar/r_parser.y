/* R's dump() and dput(), and WinBUGS's lists and tables, to trees. Any call is parsed, so that one
 * which gmrun cannot work out matters only if the model asks for its value. */
%require "3.6"
%define api.prefix {gm_r_}
%define api.pure full
%define api.token.prefix {R_}
%define api.value.type {struct gm_r_node}
%expect 0
%param {struct gm_r_reader *r}

%code requires {
#include "data/r_tree.h"
}

%code {
static int yylex(struct gm_r_node *token, struct gm_r_reader *r)
{
    return gm_r_scan(token, r, r->scanner);
}

static void yyerror(struct gm_r_reader *r, const char *message)
{
    (void)message;
    gm_r_report_token(r);
}
}

%token NUMBER NAME TEXT HEADING ARROW END STRAY

%%

file
    : statements
    | statements table  { gm_r_add_statement(r, $table); }
    ;

statements
    : %empty
    | statements ';'
    | statements statement  { gm_r_add_statement(r, $statement); }
    ;

statement
    : argument
    | label ARROW value  { $$ = gm_r_labelled($label, $value); }
    | table END
    ;

table
    : headings
    | rows
    ;

headings
    : HEADING           { $$ = gm_r_table(r, $1); }
    | headings HEADING  { gm_r_add_part(r, &$$, &$2); }
    ;

rows
    : headings NUMBER  { $$.count++; }
    | rows NUMBER      { $$.count++; }
    ;

label
    : NAME
    | TEXT
    ;

argument
    : value
    | label '=' value  { $$ = gm_r_labelled($label, $value); }
    ;

value
    : number
    | number ':' number  { $$.kind = GM_R_RANGE; $$.end = $3.end; }
    | NAME
    | TEXT
    | callee ')'         { $$.end = r->token.end; }
    | arguments ')'      { $$.end = r->token.end; }
    ;

number
    : NUMBER
    | '-' NUMBER  { $$ = $2; gm_r_negate(r, &$2); }
    ;

callee
    : NAME '('  { $$.kind = GM_R_CALL; }
    ;

arguments
    : callee argument         { gm_r_add_part(r, &$$, &$2); }
    | arguments ',' argument  { gm_r_add_part(r, &$$, &$3); }
    ;
