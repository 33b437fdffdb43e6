#include "formats/oprofile/sample-file.h"

#define MAGIC "DAE\n"
#define OLDEST_VERSION 0x11
#define NEWEST_VERSION 0x13
#define SMALLEST_NODE 12

OpfOprofileLayout opf_oprofile_read_layout(const char *abi_path)
{
  OpfOprofileLayout layout = {72, 32, 16, 24, 48, 40};
  const struct {
    const char *key;
    guint *value;
  } entries[] = {
      {"sizeof_struct_opd_header ", &layout.header_size},
      {"sizeof_odb_descr_t ", &layout.description_size},
      {"sizeof_odb_node_t ", &layout.node_size},
      {"offsetof_header_is_kernel ", &layout.is_kernel_offset},
      {"offsetof_header_cg_to_is_kernel ", &layout.callee_is_kernel_offset},
      {"offsetof_header_mtime ", &layout.modified_offset},
  };
  g_autofree char *text = NULL;

  if (!g_file_test(abi_path, G_FILE_TEST_IS_REGULAR) ||
      !g_file_get_contents(abi_path, &text, NULL, NULL))
    return layout;
  for (gsize i = 0; i < G_N_ELEMENTS(entries); i++) {
    const char *found = strstr(text, entries[i].key);
    if (found)
      *entries[i].value = (guint16)g_ascii_strtoull(found + strlen(entries[i].key), NULL, 10);
  }
  layout.node_size = MAX(layout.node_size, SMALLEST_NODE);
  return layout;
}

static OpfCursor *seek(OpfCursor *copy, OpfCursor data, guint offset)
{
  *copy = data;
  opf_cursor_take(copy, offset);
  return copy;
}

gboolean opf_oprofile_file_open(OpfOprofileFile *file, const OpfOprofileLayout *layout,
                                OpfCursor data)
{
  OpfCursor field;

  data.swapped = opf_cursor_u32(seek(&field, data, strlen(MAGIC))) > G_MAXUINT16;
  guint32 version = opf_cursor_u32(seek(&field, data, strlen(MAGIC)));
  if (version < OLDEST_VERSION || version > NEWEST_VERSION ||
      memcmp(data.at, MAGIC, strlen(MAGIC)) != 0)
    return FALSE;
  file->is_kernel = opf_cursor_u32(seek(&field, data, layout->is_kernel_offset)) != 0;
  file->callee_is_kernel = opf_cursor_u32(seek(&field, data, layout->callee_is_kernel_offset)) != 0;
  file->modified = opf_cursor_u64(seek(&field, data, layout->modified_offset));
  file->node_size = layout->node_size;

  /* The description has the number of nodes after that of slots. The first node is unused. */
  guint64 n_nodes = opf_cursor_u32(seek(&field, data, layout->header_size + sizeof(guint32)));
  guint64 size = (MAX(n_nodes, 1) - 1) * layout->node_size;
  opf_cursor_take(&data, layout->header_size + layout->description_size + layout->node_size);
  file->is_cut = data.failed || size > opf_cursor_left(&data);
  file->nodes = opf_cursor_slice(&data, MIN(size, opf_cursor_left(&data)));
  return TRUE;
}

gboolean opf_oprofile_file_next(OpfOprofileFile *file, guint64 *key, guint32 *count)
{
  OpfCursor node = opf_cursor_slice(&file->nodes, file->node_size);

  *key = opf_cursor_u64(&node);
  *count = opf_cursor_u32(&node);
  return !node.failed;
}
