#include "widgets/markdown-parser.h"

#include <md4c.h>
#include <pango/pango.h>

/* Part of a format. A translucent grey suits any background. */
#define CODE_STYLE "font_family='monospace' size='90%%' background='#808080' bgalpha='15%%'"
#define BULLETED (-1)

typedef struct {
  GArray *blocks;
  OpfBlock next;          /* what is known of the block being read */
  GString *text, *markup; /* its content so far */
  GString *open_tags;     /* in `markup`, a letter each */
  GArray *lists;          /* for each open list, its next number or BULLETED */
  guint quotes, images;   /* how many are open */
  gsize image_start;      /* where in `text` the outermost image's description starts */
} Parser;

static char *copy_attribute(const MD_ATTRIBUTE *attribute)
{
  return g_strndup(attribute->size ? attribute->text : "", attribute->size);
}

static void add_block(Parser *parser, OpfBlock block)
{
  block.marker = g_steal_pointer(&parser->next.marker);
  block.link = g_steal_pointer(&parser->next.link);
  block.depth = parser->lists->len;
  block.is_quoted = parser->quotes > 0;
  g_array_append_val(parser->blocks, block);
}

static void close_tags_from(Parser *parser, gsize first)
{
  for (gsize i = parser->open_tags->len; i > first; i--)
    g_string_append_printf(parser->markup, "</%c>", parser->open_tags->str[i - 1]);
  g_string_truncate(parser->open_tags, first);
}

/* md4c can report one end of a span alone, if the other is in a link's address. A label would show
 * nothing of markup whose tags do not pair up. */
static void end_open_spans(Parser *parser)
{
  if (parser->images > 0) {
    g_autofree char *rest = g_markup_escape_text(parser->text->str + parser->image_start, -1);
    g_string_append(parser->markup, rest);
    parser->images = 0;
  }
  close_tags_from(parser, 0);
}

/* The items of a tight list have no paragraphs, so every border of a block ends the text. */
static void end_text(Parser *parser)
{
  OpfBlock block = parser->next;

  end_open_spans(parser);
  if (parser->text->len > 0 || block.kind != OPF_BLOCK_PARAGRAPH) {
    block.text = g_strchomp(g_strdup(parser->text->str));
    block.markup = g_strdup(parser->markup->str);
    add_block(parser, block);
  }
  parser->next.kind = OPF_BLOCK_PARAGRAPH;
  g_clear_pointer(&parser->next.link, g_free);
  g_string_truncate(parser->text, 0);
  g_string_truncate(parser->markup, 0);
}

static void start_list(Parser *parser, int first)
{
  g_array_append_val(parser->lists, first);
}

static void start_item(Parser *parser)
{
  int *number = &g_array_index(parser->lists, int, parser->lists->len - 1);

  g_free(parser->next.marker);
  parser->next.marker = *number == BULLETED ? g_strdup("•") : g_strdup_printf("%d.", (*number)++);
}

static void start_cell(Parser *parser, MD_ALIGN align)
{
  parser->next.kind = OPF_BLOCK_CELL;
  parser->next.column++;
  parser->next.alignment = align == MD_ALIGN_RIGHT ? 1 : align == MD_ALIGN_CENTER ? 0.5F : 0;
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
  Parser *parser = data;

  end_text(parser);
  switch (type) {
  case MD_BLOCK_QUOTE:
    parser->quotes++;
    break;
  case MD_BLOCK_UL:
    start_list(parser, BULLETED);
    break;
  case MD_BLOCK_OL:
    start_list(parser, (int)((const MD_BLOCK_OL_DETAIL *)detail)->start);
    break;
  case MD_BLOCK_LI:
    start_item(parser);
    break;
  case MD_BLOCK_HR:
    parser->next.kind = OPF_BLOCK_RULE;
    break;
  case MD_BLOCK_H:
    parser->next.kind = OPF_BLOCK_HEADING;
    parser->next.level = ((const MD_BLOCK_H_DETAIL *)detail)->level;
    break;
  case MD_BLOCK_CODE:
    parser->next.kind = OPF_BLOCK_CODE;
    break;
  case MD_BLOCK_TABLE:
    parser->next.row = -1;
    break;
  case MD_BLOCK_TR:
    parser->next.row++;
    parser->next.column = -1;
    break;
  case MD_BLOCK_TH:
  case MD_BLOCK_TD:
    start_cell(parser, ((const MD_BLOCK_TD_DETAIL *)detail)->align);
    break;
  default:
    break;
  }
  return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
  Parser *parser = data;

  end_text(parser);
  if (type == MD_BLOCK_QUOTE)
    parser->quotes--;
  else if (type == MD_BLOCK_LI)
    g_clear_pointer(&parser->next.marker, g_free);
  else if (type == MD_BLOCK_UL || type == MD_BLOCK_OL)
    g_array_set_size(parser->lists, parser->lists->len - 1);
  return 0;
}

static void add_markup(Parser *parser, const char *markup)
{
  if (parser->images == 0)
    g_string_append(parser->markup, markup);
}

static void open_tag(Parser *parser, const char *tag)
{
  add_markup(parser, tag);
  if (parser->images == 0)
    g_string_append_c(parser->open_tags, tag[1]);
}

static void close_tag(Parser *parser, char letter)
{
  const char *open = strrchr(parser->open_tags->str, letter);

  if (open && parser->images == 0)
    close_tags_from(parser, (gsize)(open - parser->open_tags->str));
}

static void start_link(Parser *parser, const MD_SPAN_A_DETAIL *link)
{
  g_autofree char *target = copy_attribute(&link->href);
  g_autofree char *tag = g_markup_printf_escaped("<a href='%s'>", target);
  open_tag(parser, tag);
  if (!parser->next.link)
    parser->next.link = g_steal_pointer(&target);
}

/* An image gets a block of its own, above the rest of its paragraph. A cell has no room for one. */
static void end_image(Parser *parser, const MD_SPAN_IMG_DETAIL *image)
{
  const char *description = parser->text->str + parser->image_start;
  g_autofree char *markup = g_markup_escape_text(description, -1);

  if (parser->next.kind == OPF_BLOCK_CELL) {
    add_markup(parser, markup);
    return;
  }
  add_block(parser, (OpfBlock){OPF_BLOCK_IMAGE, g_strdup(description), g_steal_pointer(&markup),
                               copy_attribute(&image->src)});
  g_string_truncate(parser->text, parser->image_start);
}

static int enter_span(MD_SPANTYPE type, void *detail, void *data)
{
  Parser *parser = data;

  if (type == MD_SPAN_EM)
    open_tag(parser, "<i>");
  else if (type == MD_SPAN_STRONG)
    open_tag(parser, "<b>");
  else if (type == MD_SPAN_A)
    start_link(parser, detail);
  else if (type == MD_SPAN_IMG && parser->images++ == 0)
    parser->image_start = parser->text->len;
  return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *data)
{
  Parser *parser = data;

  if (type == MD_SPAN_EM)
    close_tag(parser, 'i');
  else if (type == MD_SPAN_STRONG)
    close_tag(parser, 'b');
  else if (type == MD_SPAN_A)
    close_tag(parser, 'a');
  else if (type == MD_SPAN_IMG && parser->images > 0 && --parser->images == 0)
    end_image(parser, detail);
  return 0;
}

/* Pango knows XML's entities and numbered ones. Others stay as they were typed. */
static char *decode_entity(const char *entity)
{
  char *decoded = NULL;

  if (g_str_equal(entity, "&nbsp;"))
    return g_strdup("\u00a0");
  return pango_parse_markup(entity, -1, 0, NULL, &decoded, NULL, NULL)
             ? g_strdelimit(decoded, "\r", '\n')
             : g_strdup(entity);
}

static char *decode_text(const Parser *parser, MD_TEXTTYPE type, const char *text, gsize size)
{
  g_autoptr(GString) typed = g_string_new_len(text, (gssize)size);

  if (type == MD_TEXT_ENTITY)
    return decode_entity(typed->str);
  /* md4c leaves the backslash that keeps a bar in code from ending the cell. */
  if (type == MD_TEXT_CODE && parser->next.kind == OPF_BLOCK_CELL)
    g_string_replace(typed, "\\|", "|", 0);
  return g_strdup(type == MD_TEXT_SOFTBR ? " " : typed->str);
}

static int add_text(MD_TEXTTYPE type, const char *text, MD_SIZE size, void *data)
{
  Parser *parser = data;

  if (type == MD_TEXT_HTML)
    return 0;

  g_autofree char *plain = decode_text(parser, type, text, size);
  g_autofree char *markup = type == MD_TEXT_CODE
                                ? g_markup_printf_escaped("<span " CODE_STYLE ">%s</span>", plain)
                                : g_markup_escape_text(plain, -1);
  g_string_append(parser->text, plain);
  add_markup(parser, markup);
  return 0;
}

GArray *opf_markdown_parse(const char *text)
{
  static const MD_PARSER callbacks = {.flags = MD_FLAG_TABLES,
                                      .enter_block = enter_block,
                                      .leave_block = leave_block,
                                      .enter_span = enter_span,
                                      .leave_span = leave_span,
                                      .text = add_text};
  g_autoptr(GString) plain = g_string_new(NULL);
  g_autoptr(GString) markup = g_string_new(NULL);
  g_autoptr(GString) open_tags = g_string_new(NULL);
  g_autoptr(GArray) lists = g_array_new(FALSE, FALSE, sizeof(int));
  Parser parser = {.blocks = g_array_new(FALSE, FALSE, sizeof(OpfBlock)),
                   .text = plain,
                   .markup = markup,
                   .open_tags = open_tags,
                   .lists = lists};

  md_parse(text, (MD_SIZE)strlen(text), &callbacks, &parser);
  return parser.blocks;
}
