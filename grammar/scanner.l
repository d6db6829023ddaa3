/* Text to tokens. The text is valid UTF-8, with no zero byte. */
%option reentrant prefix="gm_yy" outfile="lex.yy.c" extra-type="struct gm_reader *"
%option 8bit batch never-interactive nodefault noinput nounput noyywrap warn

%{
#include "grammar/parser.h"

#define YY_DECL static bool scan(struct gm_reader *reader, yyscan_t yyscanner)
#define YY_USER_ACTION                                                                             \
    if (gm_reader_has_had_enough(reader))                                                          \
        return false;                                                                              \
    reader->scanned.begin = reader->scanned.end;                                                   \
    reader->scanned.end += (uint32_t)yyleng;

#define TOKEN(kind) gm_token_add(reader, kind)
#define FOREIGN(kind, help) gm_token_foreign(reader, kind, help)
%}

TAIL     [\x80-\xBF]
MARK     \xEF\xBB\xBF
WIDE     [\xC2-\xEE\xF0-\xF4]{TAIL}+|\xEF[\x80-\xBA\xBC-\xBF]{TAIL}|\xEF\xBB[\x80-\xBE]
/* A comment stops at U+2028 and U+2029, which an editor shows as line breaks. */
REMARK   [^\n\xE2]|\xE2[\x81-\xBF]|\xE2\x80[^\xA8\xA9]
LETTER   [A-Za-z_]|{WIDE}
WORD     {LETTER}({LETTER}|[0-9])*
INT      [0-9]+
REAL     ({INT}"."?[0-9]*|"."{INT})([eE][-+]?{INT})?

%%

[ \t\r\n\f\v]+|{MARK}|"#"{REMARK}*   ;

and        TOKEN(TOKEN_AND);
as         TOKEN(TOKEN_AS);
data       TOKEN(TOKEN_DATA);
else       TOKEN(TOKEN_ELSE);
for        TOKEN(TOKEN_FOR);
if         TOKEN(TOKEN_IF);
in         TOKEN(TOKEN_IN);
joint      TOKEN(TOKEN_JOINT);
let        TOKEN(TOKEN_LET);
load       TOKEN(TOKEN_LOAD);
monitor    TOKEN(TOKEN_MONITOR);
not        TOKEN(TOKEN_NOT);
or         TOKEN(TOKEN_OR);
schedule   TOKEN(TOKEN_SCHEDULE);
tally      TOKEN(TOKEN_TALLY);
then       TOKEN(TOKEN_THEN);
var        TOKEN(TOKEN_VAR);
within     TOKEN(TOKEN_WITHIN);
without    TOKEN(TOKEN_WITHOUT);

"=="       TOKEN(TOKEN_EQ);
"!="       TOKEN(TOKEN_NE);
"<="       TOKEN(TOKEN_LE);
">="       TOKEN(TOKEN_GE);
"+="       TOKEN(TOKEN_ADD_TO);
[-+*/%@^<>=~|:,()[\]{}]   TOKEN(yytext[0]);

{INT}          TOKEN(TOKEN_INT);
{REAL}         TOKEN(TOKEN_REAL);
\"[^"\r\n]*\"  TOKEN(TOKEN_STRING);
{WORD}         { gm_token_word(reader); yyless((int)(reader->scanned.end - reader->scanned.begin)); }

{REAL}[A-Za-z_][A-Za-z_0-9]*          gm_token_glued_number(reader, strspn(yytext, "0123456789."));
{WORD}("."({LETTER}|[0-9])+)+         { gm_token_dotted_name(reader); yyless((int)(reader->scanned.end - reader->scanned.begin)); }
`[A-Za-z_][A-Za-z_0-9.]*`             TOKEN(TOKEN_NAME);

";"            FOREIGN(0, "a statement needs nothing after it: leave the ; out");
"//".*         FOREIGN(0, "a comment starts with #; for a whole quotient write floor(a / b)");
"/*"([^*]|"*"+[^*/])*("*"+"/")?       FOREIGN(0, "a comment starts with #, on each of its lines");
"&&"|"&"       FOREIGN(TOKEN_AND, "write `and`");
"||"           FOREIGN(TOKEN_OR, "write `or`");
"!"            FOREIGN(TOKEN_NOT, "write `not`; for a factorial, exp(lgamma(n + 1))");
"**"           FOREIGN('^', "write ^ for a power");
"%*%"          FOREIGN('@', "write @ for the matrix product");
"%%"           FOREIGN('%', "write % for the remainder");
"%/%"          FOREIGN('/', "write floor(a / b) for a whole quotient");
".*"           FOREIGN('*', "* already works element by element");
"./"           FOREIGN('/', "/ already works element by element");
'[^'\r\n]*'    FOREIGN(TOKEN_STRING, "a level or a file's name stands in double quotes, and a transpose is transpose(X)");

.              { gm_token_stray(reader); return false; }
<<EOF>>        return true;

%%

bool gm_scan(struct gm_reader *reader)
{
    yyscan_t scanner;
    if (yylex_init(&scanner) != 0)
        yy_fatal_error("gmrun: out of memory", NULL);
    yy_scan_bytes(reader->source->text, (int)reader->source->length, scanner);
    reader->scanned = (struct gm_span){.source = reader->source};
    const bool is_whole = scan(reader, scanner);
    yylex_destroy(scanner);
    return is_whole;
}
