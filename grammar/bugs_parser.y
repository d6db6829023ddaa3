/* BUGS tokens to relations. Expressions become the nodes of a .gm tree, with BUGS's meanings. */
%require "3.6"
%define api.prefix {gm_bugs_yy}
%define api.pure full
%define api.token.prefix {BUGS_}
%define api.location.type {struct gm_span}
%define parse.error custom
%define parse.lac full
%locations
%expect 0
%param {struct gm_reader *r}
%parse-param {struct gm_bugs_parse *p}

%code requires {
#include "bugs/bugs_text.h"
}

%code {
#define YYLLOC_DEFAULT(span, parts, count)                                                         \
    ((span) = (count) ? gm_span_between(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))                \
                      : YYRHSLOC(parts, 0))

#define NONE ((struct gm_nodes){0})
#define PARTS(...)                                                                                 \
    gm_nodes_of(r, GM_COUNT(((struct gm_node *[]){__VA_ARGS__})), (struct gm_node *[]){__VA_ARGS__})
#define NODE(kind, span, parts) gm_node_new(r, GM_NODE_##kind, span, parts)
#define NAMED(kind, span, name, parts) gm_node_named(r, GM_NODE_##kind, span, name, parts)
#define INFIX(span, left, joiner, right) gm_node_infix(r, span, left, GM_BY_##joiner, right)
#define RELATION(span, ...) gm_bugs_add_relation(r, p, (struct gm_relation){span, __VA_ARGS__})

static int yylex(YYSTYPE *value, struct gm_span *span, struct gm_reader *r);
static void yyerror(const struct gm_span *span, struct gm_reader *r, struct gm_bugs_parse *p,
                    const char *message);
}

%union {
    struct gm_node *node;
    struct gm_nodes nodes;
}

%token NAME "a name" NUMBER "a number"
%token DATA "data" MODEL "model" VAR "var" FOR "for" IN "in" TRUNCATED "T" CENSORED "I"
%token ARROW "<-" EQ "==" NE "!=" LE "<=" GE ">=" AND "&&" OR "||" MATMUL "%*%"

%nterm <node> name reference subscript bound call expression
%nterm <nodes> subscripts arguments

%left "||"
%left "&&"
%precedence '!'
%nonassoc "==" "!=" '<' "<=" '>' ">="
%left '+' '-'
%left '*' '/'
%left "%*%"
%nonassoc ':'
%precedence NEGATIVE
%right '^'

%%

text : heads "model" end { p->block = &p->program->model; } block end ;

heads
    : %empty
    | heads "var" declarations end
    | heads "data" { p->block = &p->program->data; } block end
    ;

end : %empty | ';' ;

declarations
    : reference                   { GM_PUSH(r->arena, &p->program->declared, $reference); }
    | declarations ',' reference  { GM_PUSH(r->arena, &p->program->declared, $reference); }
    ;

block : '{' items '}' ;

items : %empty | items relation | items loop | items ';' ;

loop
    : "for" '(' NAME "in" expression ')'
      { if (!gm_bugs_open_loop(r, p, NAMED(IN, gm_span_between(@NAME, @expression), @NAME,
                                           PARTS($expression))))
            YYABORT; }
      block { p->loops.count--; }
    ;

relation
    : reference arrow expression  { RELATION(@$, .subject = $reference, .value = $expression); }
    | NAME '(' reference ')' arrow expression
      { RELATION(@$, .subject = $reference, .value = $expression,
                 .link = NAMED(NAME, @NAME, @NAME, NONE)); }
    | reference '~' call          { RELATION(@$, .subject = $reference, .value = $call, .is_drawn = true); }
    | reference '~' call "T" '(' bound[lo] ',' bound[hi] ')'
      { RELATION(@$, .subject = $reference, .value = $call, .is_drawn = true, .ends = {$lo, $hi}); }
    | reference '~' call "I" '(' bound[lo] ',' bound[hi] ')'
      { RELATION(@$, .subject = $reference, .value = $call, .is_drawn = true, .ends = {$lo, $hi},
                 .is_censored = true); }
    ;

arrow : "<-" | '=' ;

bound : %empty { $$ = NULL; } | expression ;

name : NAME { $$ = NAMED(NAME, @$, @NAME, NONE); } ;

reference
    : name
    | name '[' subscripts ']'  { $$ = NODE(INDEX, @$, gm_nodes_after(r, $name, $subscripts)); }
    ;

subscripts
    : subscript                 { $$ = PARTS($1); }
    | subscripts ',' subscript  { $$ = gm_nodes_add(r, $1, $3); }
    ;

subscript : %empty { $$ = NODE(RANGE, @$, NONE); } | expression ;

call
    : NAME '(' ')'            { $$ = NAMED(CALL, @$, @NAME, NONE); }
    | NAME '(' arguments ')'  { $$ = NAMED(CALL, @$, @NAME, $arguments); }
    ;

arguments
    : expression                { $$ = PARTS($1); }
    | arguments ',' expression  { $$ = gm_nodes_add(r, $1, $3); }
    ;

expression
    : reference
    | call
    | call '[' subscripts ']'        { $$ = NODE(INDEX, @$, gm_nodes_after(r, $call, $subscripts)); }
    | NUMBER                         { $$ = gm_node_number(r, GM_NODE_REAL, @$); }
    | '(' expression ')'             { $$ = $2; $$->is_parenthesised = true; $$->span = @$; }
    | '-' expression %prec NEGATIVE  { $$ = NODE(NEGATE, @$, PARTS($2)); }
    | '!' expression                 { $$ = NODE(NOT, @$, PARTS($2)); }
    | expression ':' expression      { $$ = NODE(RANGE, @$, PARTS($1, $3)); }
    | expression "||" expression     { $$ = INFIX(@$, $1, OR, $3); }
    | expression "&&" expression     { $$ = INFIX(@$, $1, AND, $3); }
    | expression "==" expression     { $$ = INFIX(@$, $1, EQ, $3); }
    | expression "!=" expression     { $$ = INFIX(@$, $1, NE, $3); }
    | expression '<' expression      { $$ = INFIX(@$, $1, LT, $3); }
    | expression "<=" expression     { $$ = INFIX(@$, $1, LE, $3); }
    | expression '>' expression      { $$ = INFIX(@$, $1, GT, $3); }
    | expression ">=" expression     { $$ = INFIX(@$, $1, GE, $3); }
    | expression '+' expression      { $$ = INFIX(@$, $1, ADD, $3); }
    | expression '-' expression      { $$ = INFIX(@$, $1, SUB, $3); }
    | expression '*' expression      { $$ = INFIX(@$, $1, MUL, $3); }
    | expression '/' expression      { $$ = INFIX(@$, $1, DIV, $3); }
    | expression "%*%" expression    { $$ = INFIX(@$, $1, MATMUL, $3); }
    | expression '^' expression      { $$ = INFIX(@$, $1, POW, $3); }
    ;

%%

static int yylex(YYSTYPE *value, struct gm_span *span, struct gm_reader *r)
{
    (void)value;
    *span = gm_token_span(r, r->next);
    return r->tokens.items[r->next++].kind;
}

/* Bison calls this only when its stack is full. */
static void yyerror(const struct gm_span *span, struct gm_reader *r, struct gm_bugs_parse *p,
                    const char *message)
{
    (void)p;
    (void)message;
    gm_report_nesting(r, *span);
}

static int yyreport_syntax_error(const yypcontext_t *context, struct gm_reader *r,
                                 struct gm_bugs_parse *p)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    const char *names[YYNTOKENS];
    const int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    (void)p;
    if (count < 0)
        return count;
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(symbols[i]);
    gm_bugs_report_syntax(r, names, (size_t)count);
    return 0;
}
