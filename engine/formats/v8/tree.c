#include "formats/v8/tree.h"

#include <math.h>

#include "base/limits.h"

typedef struct {
  guint32 line, count;
} Ticks;

typedef struct {
  guint32 id;
  guint32 parent_id; /* OPF_NONE unless the node itself names it */
  guint32 hits;
  guint32 next_ticks, end_ticks;
  OpfFrameId frame; /* OPF_NONE in the root */
  OpfStackId callers, stack;
  guint32 depth;
  enum {
    NEW,
    ON_PATH,
    DONE
  } progress;
  gboolean is_idle;
} Node;

struct OpfV8Tree {
  OpfImport *import;
  GArray *nodes, *ticks;
  OpfIdMap index_of_id, parent_of_id;
  GString *key, *name, *url;
};

static Node *node_at(const OpfV8Tree *tree, guint32 index)
{
  return &g_array_index(tree->nodes, Node, index);
}

static gboolean key_is(const OpfV8Tree *tree, const char *key)
{
  return g_str_equal(tree->key->str, key);
}

static void note(OpfV8Tree *tree, const OpfJsonReader *json, const char *cause)
{
  opf_import_damaged_at(tree->import, json->at, json->failed ? OPF_MESSAGE("v8-json") : cause);
}

static gboolean enter(OpfV8Tree *tree, OpfJsonReader *json, char bracket)
{
  if (!opf_json_expect(json, bracket)) {
    note(tree, json, OPF_MESSAGE("v8-type"));
    return FALSE;
  }
  opf_json_enter(json, bracket);
  return TRUE;
}

static guint32 as_whole(double number)
{
  return number >= 0 && number < OPF_NONE && number == floor(number) ? (guint32)number : OPF_NONE;
}

/* OPF_NONE if it is not a whole number. */
static guint32 read_whole(OpfV8Tree *tree, OpfJsonReader *json)
{
  guint32 number = as_whole(opf_json_read_number(json));

  if (number == OPF_NONE)
    note(tree, json, OPF_MESSAGE("v8-type"));
  return number;
}

static guint32 read_count(OpfV8Tree *tree, OpfJsonReader *json)
{
  guint32 number = read_whole(tree, json);
  return number == OPF_NONE ? 0 : number;
}

static OpfFrameId frame_at_line(OpfBuilder *builder, OpfFunctionId id, guint32 line)
{
  OpfFunction function = *(const OpfFunction *)opf_builder_row(builder, OPF_TABLE_FUNCTIONS, id);
  OpfLocation location = {id, function.file, function.file == OPF_NONE ? 0 : line, OPF_NONE};
  OpfFrame frame = {OPF_NO_ADDRESS, function.module,
                    opf_builder_add(builder, OPF_TABLE_LOCATIONS, &location)};

  return opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
}

static OpfFrameId add_frame(OpfV8Tree *tree, guint32 line)
{
  OpfBuilder *builder = tree->import->builder;
  const char *url = tree->url->str;
  g_autofree char *local =
      g_str_has_prefix(url, "file:") ? g_filename_from_uri(url, NULL, NULL) : NULL;
  const char *path = local ? local : url;
  /* The runtimes' own scripts have schemes of their own. */
  gboolean is_built_in = g_str_has_prefix(url, "node:") || g_str_has_prefix(url, "ext:");
  OpfModuleId module =
      is_built_in ? opf_builder_add(builder, OPF_TABLE_MODULES,
                                    &(OpfModule){.path = "[runtime]", .kind = OPF_MODULE_BINARY})
                  : opf_import_script_module(tree->import, path);

  if (tree->name->len == 0)
    g_string_printf(tree->name, line > 0 ? "(anonymous:%u)" : "(anonymous)", line);
  OpfFunction function = {tree->name->str, module,
                          *path ? opf_builder_file(builder, module, path) : OPF_NONE, line};
  return frame_at_line(builder, opf_builder_add(builder, OPF_TABLE_FUNCTIONS, &function), line);
}

/* Sets the tree's `name` and `url`, and returns the line. */
static guint32 read_call_frame(OpfV8Tree *tree, OpfJsonReader *json)
{
  guint32 line = 0;

  for (gboolean is_object = enter(tree, json, '{');
       is_object && opf_json_next_member(json, tree->key);) {
    if (key_is(tree, "lineNumber"))
      line = as_whole(opf_json_read_number(json)) + 1; /* from 0, and -1 if it is unknown */
    else if (!key_is(tree, "functionName") && !key_is(tree, "url"))
      opf_json_skip(json);
    else if (!opf_json_read_string(json, key_is(tree, "url") ? tree->url : tree->name))
      note(tree, json, OPF_MESSAGE("v8-type"));
  }
  return line;
}

static void read_ticks(OpfV8Tree *tree, OpfJsonReader *json)
{
  for (gboolean is_array = enter(tree, json, '['); is_array && opf_json_next_element(json);) {
    Ticks ticks = {0};
    for (gboolean is_object = enter(tree, json, '{');
         is_object && opf_json_next_member(json, tree->key);) {
      if (key_is(tree, "line"))
        ticks.line = as_whole(opf_json_read_number(json));
      else if (key_is(tree, "ticks"))
        ticks.count = read_count(tree, json);
      else
        opf_json_skip(json);
    }
    if (ticks.count > 0 && ticks.line != OPF_NONE)
      g_array_append_val(tree->ticks, ticks);
  }
}

static void read_children(OpfV8Tree *tree, OpfJsonReader json, guint32 parent_id)
{
  for (gboolean is_array = enter(tree, &json, '['); is_array && opf_json_next_element(&json);)
    opf_id_map_set(&tree->parent_of_id, read_whole(tree, &json), parent_id);
}

static void read_node(OpfV8Tree *tree, OpfJsonReader *json)
{
  Node node = {OPF_NONE, OPF_NONE, .next_ticks = tree->ticks->len};
  OpfJsonReader children = {0};
  guint32 line = 0;

  g_string_truncate(tree->name, 0);
  g_string_truncate(tree->url, 0);
  for (gboolean is_object = enter(tree, json, '{');
       is_object && opf_json_next_member(json, tree->key);) {
    if (key_is(tree, "id")) {
      node.id = read_whole(tree, json);
    } else if (key_is(tree, "parent")) {
      node.parent_id = read_whole(tree, json);
    } else if (key_is(tree, "hitCount")) {
      node.hits = read_count(tree, json);
    } else if (key_is(tree, "callFrame")) {
      line = read_call_frame(tree, json);
    } else if (key_is(tree, "positionTicks")) {
      read_ticks(tree, json);
    } else {
      children = key_is(tree, "children") ? *json : children;
      opf_json_skip(json);
    }
  }
  if (json->failed || node.id == OPF_NONE ||
      opf_id_map_get(&tree->index_of_id, node.id) != OPF_NONE) {
    note(tree, json, OPF_MESSAGE("v8-node"));
    return;
  }
  if (children.at)
    read_children(tree, children, node.id);
  node.end_ticks = tree->ticks->len;
  node.is_idle = tree->url->len == 0 && g_str_equal(tree->name->str, "(idle)");
  node.frame = tree->url->len == 0 && g_str_equal(tree->name->str, "(root)")
                   ? OPF_NONE
                   : add_frame(tree, line);
  opf_id_map_set(&tree->index_of_id, node.id, tree->nodes->len);
  g_array_append_val(tree->nodes, node);
}

static Node *parent_of(const OpfV8Tree *tree, const Node *node)
{
  guint32 id =
      node->parent_id != OPF_NONE ? node->parent_id : opf_id_map_get(&tree->parent_of_id, node->id);
  guint32 index = opf_id_map_get(&tree->index_of_id, id);

  return index == OPF_NONE ? NULL : node_at(tree, index);
}

/* Parents may come after their children, and in a damaged file may go round in a circle. */
static gboolean make_stacks(OpfV8Tree *tree, const OpfJsonReader *json, GError **error)
{
  g_autoptr(GPtrArray) path = g_ptr_array_new();

  for (guint32 i = 0; i < tree->nodes->len; i++) {
    Node *above = node_at(tree, i);
    for (; above && above->progress == NEW; above = parent_of(tree, above)) {
      above->progress = ON_PATH;
      g_ptr_array_add(path, above);
    }
    if (above && above->progress == ON_PATH) {
      note(tree, json, OPF_MESSAGE("v8-node"));
      above = NULL;
    }
    while (path->len > 0) {
      Node *node = g_ptr_array_remove_index(path, path->len - 1);
      node->callers = above ? above->stack : OPF_NONE;
      node->depth = (above ? above->depth : 0) + (node->frame != OPF_NONE);
      if (node->depth > OPF_MAX_STACK_DEPTH)
        return opf_import_refuse_depth(error);
      node->stack = node->frame == OPF_NONE
                        ? node->callers
                        : opf_builder_stack(tree->import->builder, node->callers, node->frame);
      node->progress = DONE;
      above = node;
    }
  }
  return TRUE;
}

OpfV8Tree *opf_v8_tree_new(OpfImport *import, OpfJsonReader *json, GError **error)
{
  g_autoptr(OpfV8Tree) tree = g_new(OpfV8Tree, 1);

  *tree = (OpfV8Tree){import,
                      g_array_new(FALSE, FALSE, sizeof(Node)),
                      g_array_new(FALSE, FALSE, sizeof(Ticks)),
                      .key = g_string_new(NULL),
                      g_string_new(NULL),
                      g_string_new(NULL)};
  for (gboolean is_array = enter(tree, json, '['); is_array && opf_json_next_element(json);) {
    read_node(tree, json);
    if (!opf_import_advance(import, json->at, error))
      return NULL;
  }
  return make_stacks(tree, json, error) ? g_steal_pointer(&tree) : NULL;
}

void opf_v8_tree_free(OpfV8Tree *tree)
{
  g_array_unref(tree->nodes);
  g_array_unref(tree->ticks);
  opf_id_map_clear(&tree->index_of_id);
  opf_id_map_clear(&tree->parent_of_id);
  g_string_free(tree->key, TRUE);
  g_string_free(tree->name, TRUE);
  g_string_free(tree->url, TRUE);
  g_free(tree);
}

guint32 opf_v8_tree_length(const OpfV8Tree *tree)
{
  return tree->nodes->len;
}

guint32 opf_v8_tree_find(const OpfV8Tree *tree, double id)
{
  return opf_id_map_get(&tree->index_of_id, as_whole(id));
}

guint32 opf_v8_tree_hits(const OpfV8Tree *tree, guint32 index)
{
  return node_at(tree, index)->hits;
}

gboolean opf_v8_tree_is_idle(const OpfV8Tree *tree, guint32 index)
{
  return node_at(tree, index)->is_idle;
}

OpfStackId opf_v8_tree_take_stack(OpfV8Tree *tree, guint32 index, guint32 *count)
{
  OpfBuilder *builder = tree->import->builder;
  Node *node = node_at(tree, index);

  if (node->next_ticks == node->end_ticks || node->frame == OPF_NONE)
    return node->stack;

  Ticks *ticks = &g_array_index(tree->ticks, Ticks, node->next_ticks);
  const OpfFrame *frame = opf_builder_row(builder, OPF_TABLE_FRAMES, node->frame);
  const OpfLocation *location = opf_builder_row(builder, OPF_TABLE_LOCATIONS, frame->location);
  *count = MIN(*count, ticks->count);
  ticks->count -= *count;
  node->next_ticks += ticks->count == 0;
  return opf_builder_stack(builder, node->callers,
                           frame_at_line(builder, location->function, ticks->line));
}
