/* Tokens to trees. Line breaks are white space: no statement starts with (, [ or -, and two
 * expressions never stand side by side. A distribution is parsed as an expression. */
%require "3.6"
%define api.prefix {gm_yy}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.location.type {struct gm_span}
%define parse.error custom
%define parse.lac full
%locations
%expect 0
%param {struct gm_reader *r}

%code requires {
#include "syntax/reader.h"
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
#define STATEMENT(kind, span, ...)                                                                 \
    gm_statement_new(r, (struct gm_statement){GM_STATEMENT_##kind, span, __VA_ARGS__})

static int yylex(YYSTYPE *value, struct gm_span *span, struct gm_reader *r);
static void yyerror(const struct gm_span *span, struct gm_reader *r, const char *message);
}

%union {
    struct gm_node *node;
    struct gm_nodes nodes;
    struct gm_statement *statement;
    struct gm_statements statements;
    enum gm_joiner joiner;
    bool is_drawn;
}

%token GOAL_MODEL GOAL_REFERENCES GOAL_STEPS
%token NAME "a name" INT "a whole number" REAL "a number" STRING "a text in quotes"
%token EQ "==" NE "!=" LE "<=" GE ">=" ADD_TO "+="
/* The reserved words, from AND to WITHOUT. */
%token AND "and" AS "as" DATA "data" ELSE "else" FOR "for" IF "if" IN "in" JOINT "joint" LET "let"
%token LOAD "load" MONITOR "monitor" NOT "not" OR "or" SCHEDULE "schedule" TALLY "tally"
%token THEN "then" VAR "var" WITHIN "within" WITHOUT "without"

%nterm <node> name reference step subscript range clause bounds missing alias argument
%nterm <node> generator expression disjunction conjunction negation comparison sum
%nterm <node> product signed power postfix primary item
%nterm <nodes> references steps subscripts clauses arguments expressions without given
%nterm <nodes> names loops
%nterm <statement> statement declarator line
%nterm <statements> declarators lines
%nterm <joiner> relation addition multiplication
%nterm <is_drawn> binding

%%

text
    : GOAL_MODEL model
    | GOAL_REFERENCES references  { *r->list = $references; }
    | GOAL_STEPS steps            { *r->list = $steps; }
    ;

model
    : %empty
    | model statement                { GM_PUSH(r->arena, &r->statements, $statement); }
    | model "data" name declarators  { gm_declare(r, GM_STATEMENT_DATA, $name, $declarators); }
    | model "var" name declarators   { gm_declare(r, GM_STATEMENT_VAR, $name, $declarators); }
    ;

statement
    : "load" STRING alias
      { $$ = STATEMENT(LOAD, @STRING, .subject = $alias,
                       .path = gm_arena_text(r->arena, r->source->text + @STRING.begin + 1,
                                             @STRING.end - @STRING.begin - 2)); }
    | "let" reference binding expression loops
      { $$ = STATEMENT(LET, @$, .subject = $reference, .is_drawn = $binding, .value = $expression,
                       .loops = $loops); }
    | "let" name '(' names ')' '=' expression
      { $$ = STATEMENT(FUNCTION, @$, .subject = $name, .list = $names, .value = $expression); }
    | "let" name '(' ')' '=' expression
      { $$ = STATEMENT(FUNCTION, @$, .subject = $name, .value = $expression); }
    | "tally" reference '=' expression
      { $$ = STATEMENT(TALLY, @$, .subject = $reference, .value = $expression); }
    | "monitor" references loops
      { $$ = STATEMENT(MONITOR, @$, .list = $references, .loops = $loops); }
    | reference without given '~' expression loops
      { $$ = STATEMENT(CONDITIONAL, @$, .subject = $reference, .without = $without, .list = $given,
                       .value = $expression, .loops = $loops); }
    | "schedule" name '{' steps '}'
      { $$ = STATEMENT(SCHEDULE, @$, .subject = $name, .list = $steps); }
    | "joint" '{' lines '}'
      { $$ = STATEMENT(JOINT, @1, .lines = $lines); }
    ;

alias   : %empty { $$ = NULL; }  | "as" name             { $$ = $name; } ;
without : %empty { $$ = NONE; }  | "without" references  { $$ = $references; } ;
given   : %empty { $$ = NONE; }  | '|' references        { $$ = $references; } ;
bounds  : %empty { $$ = NULL; }  | "in" range            { $$ = $range; }
                                 | "in" sum              { $$ = $sum; } ;
missing : %empty { $$ = NULL; }  | "or" name             { $$ = $name; } ;
binding : '='    { $$ = false; } | '~'                   { $$ = true; } ;

loops
    : %empty                          { $$ = NONE; }
    | "for" clauses                   { $$ = $clauses; }
    | "for" clauses "if" disjunction  { $$ = gm_nodes_add(r, $clauses, $disjunction); }
    ;

names
    : name            { $$ = PARTS($1); }
    | names ',' name  { $$ = gm_nodes_add(r, $1, $3); }
    ;

declarators
    : declarator                  { $$ = gm_statements_add(r, (struct gm_statements){0}, $1); }
    | declarators ',' declarator  { $$ = gm_statements_add(r, $1, $3); }
    ;

declarator
    : reference bounds missing
      { $$ = STATEMENT(DATA, @$, .subject = $reference, .bounds = $bounds, .missing = $missing); }
    | reference bounds missing binding expression
      { $$ = STATEMENT(DATA, @$, .subject = $reference, .bounds = $bounds, .missing = $missing,
                       .is_drawn = $binding, .value = $expression); }
    ;

lines
    : %empty      { $$ = (struct gm_statements){0}; }
    | lines line  { $$ = gm_statements_add(r, $1, $line); }
    ;

line
    : reference '~' expression loops
      { $$ = STATEMENT(CONDITIONAL, @$, .subject = $1, .value = $3, .loops = $loops); }
    | name "+=" expression loops
      { $$ = STATEMENT(TERM, @$, .subject = $1, .value = $3, .loops = $loops); }
    ;

steps
    : step            { $$ = PARTS($1); }
    | steps ',' step  { $$ = gm_nodes_add(r, $1, $3); }
    ;

step
    : reference
    | NAME '(' references ')'  { $$ = NAMED(CALL, @$, @NAME, $references); }
    ;

references
    : reference                 { $$ = PARTS($1); }
    | references ',' reference  { $$ = gm_nodes_add(r, $1, $3); }
    ;

reference
    : name
    | name '[' subscripts ']'  { $$ = NODE(INDEX, @$, gm_nodes_after(r, $name, $subscripts)); }
    ;

name   : NAME            { $$ = NAMED(NAME, @$, @NAME, NONE); } ;
range  : sum ':' sum     { $$ = NODE(RANGE, @$, PARTS($1, $3)); } ;
clause : NAME "in" range { $$ = NAMED(IN, @$, @NAME, PARTS($range)); } ;

subscripts
    : subscript                 { $$ = PARTS($1); }
    | subscripts ',' subscript  { $$ = gm_nodes_add(r, $1, $3); }
    ;

subscript
    : expression
    | range
    | clause
    | ':'  { $$ = NODE(RANGE, @$, NONE); }
    ;

expression
    : disjunction
    | "if" expression "then" expression "else" expression  { $$ = NODE(IF, @$, PARTS($2, $4, $6)); }
    ;

disjunction
    : conjunction
    | disjunction "or" conjunction  { $$ = gm_node_infix(r, @$, $1, GM_BY_OR, $3); }
    ;

conjunction
    : negation
    | conjunction "and" negation  { $$ = gm_node_infix(r, @$, $1, GM_BY_AND, $3); }
    ;

negation
    : comparison
    | "not" negation  { $$ = NODE(NOT, @$, PARTS($2)); }
    ;

comparison
    : sum
    | sum relation sum  { $$ = gm_node_infix(r, @$, $1, $relation, $3); }
    ;

sum
    : product
    | sum addition product  { $$ = gm_node_infix(r, @$, $1, $addition, $3); }
    ;

product
    : signed
    | product multiplication signed  { $$ = gm_node_infix(r, @$, $1, $multiplication, $3); }
    ;

signed
    : power
    | '-' signed  { $$ = NODE(NEGATE, @$, PARTS($2)); }
    ;

power
    : postfix
    | postfix '^' signed  { $$ = gm_node_infix(r, @$, $1, GM_BY_POW, $3); }
    ;

relation
    : "==" { $$ = GM_BY_EQ; } | '<'  { $$ = GM_BY_LT; } | '>'  { $$ = GM_BY_GT; }
    | "!=" { $$ = GM_BY_NE; } | "<=" { $$ = GM_BY_LE; } | ">=" { $$ = GM_BY_GE; }
    ;

addition : '+' { $$ = GM_BY_ADD; } | '-' { $$ = GM_BY_SUB; } ;

multiplication
    : '*' { $$ = GM_BY_MUL; } | '/' { $$ = GM_BY_DIV; }
    | '%' { $$ = GM_BY_MOD; } | '@' { $$ = GM_BY_MATMUL; }
    ;

postfix
    : primary
    | postfix '[' subscripts ']'  { $$ = NODE(INDEX, @$, gm_nodes_after(r, $1, $subscripts)); }
    | postfix "within" '(' expression ',' expression ')'
      { $$ = NODE(WITHIN, @$, PARTS($1, $4, $6)); }
    ;

primary
    : name
    | INT                     { $$ = gm_node_number(r, GM_NODE_INT, @$); }
    | REAL                    { $$ = gm_node_number(r, GM_NODE_REAL, @$); }
    | STRING                  { $$ = gm_node_text(r, @$); }
    | '(' expression ')'      { $$ = $expression; $$->is_parenthesised = true; $$->span = @$; }
    | NAME '(' ')'            { $$ = NAMED(CALL, @$, @NAME, NONE); }
    | NAME '(' arguments ')'  { $$ = NAMED(CALL, @$, @NAME, $arguments); }
    | NAME '(' generator ')'  { $$ = NAMED(CALL, @$, @NAME, PARTS($generator)); }
    | '[' expressions ']'     { $$ = NODE(ARRAY, @$, $expressions); }
    | '[' generator ']'       { $$ = NODE(ARRAY, @$, PARTS($generator)); }
    ;

expressions
    : item                  { $$ = PARTS($1); }
    | expressions ',' item  { $$ = gm_nodes_add(r, $1, $3); }
    ;

item
    : expression
    | '[' ']'  { $$ = NODE(ARRAY, @$, (struct gm_nodes){0}); }
    ;

arguments
    : argument                { $$ = PARTS($1); }
    | arguments ',' argument  { $$ = gm_nodes_add(r, $1, $3); }
    ;

argument
    : expression
    | NAME '=' expression   { $$ = NAMED(NAMED, @$, @1, PARTS($3)); }
    | "var" '=' expression  { $$ = NAMED(NAMED, @$, @1, PARTS($3)); }
    ;

generator
    : expression "for" clauses
      { $$ = NODE(GENERATOR, @$, gm_nodes_after(r, $1, $clauses)); }
    | expression "for" clauses "if" disjunction
      { $$ = NODE(GENERATOR, @$, gm_nodes_add(r, gm_nodes_after(r, $1, $clauses), $disjunction)); }
    ;

clauses
    : clause              { $$ = PARTS($1); }
    | clauses ',' clause  { $$ = gm_nodes_add(r, $1, $3); }
    ;

%%

static int yylex(YYSTYPE *value, struct gm_span *span, struct gm_reader *r)
{
    (void)value;
    const int goal = r->goal;
    r->goal = 0;
    *span = gm_token_span(r, r->next);
    return goal ? goal : r->tokens.items[r->next++].kind;
}

/* Bison calls this only when its stack is full. */
static void yyerror(const struct gm_span *span, struct gm_reader *r, const char *message)
{
    (void)message;
    gm_report_nesting(r, *span);
}

static int yyreport_syntax_error(const yypcontext_t *context, struct gm_reader *r)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    const char *names[YYNTOKENS];
    const int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    if (count < 0)
        return count;
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(symbols[i]);
    gm_report_syntax_error(r, names, (size_t)count);
    return 0;
}
