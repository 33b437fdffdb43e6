/* Targets that read binaries, stacks and the names of functions. */
#include <elf.h>
#include <unistd.h>

#include "base/text.h"
#include "fuzz/targets.h"
#include "python/runtime.h"
#include "symbols/elf/loaded.h"
#include "symbols/jit/code.h"
#include "symbols/jit/v8-layout.h"
#include "symbols/namer.h"
#include "symbols/names/demangle.h"
#include "symbols/names/short-name.h"
#include "unwind/unwind.h"

/* Where the seeds have their code. */
#define CODE_START 0x10000
#define CODE_BYTES 0x200
#define ADDRESS_STEP 7
#define LOADED_AT 0x7f0000000000

/* The current folder is the root of its machine. */
#define BINARY_PATH "/binary"

#define STACK_BYTES 256
#define MAX_FRAMES 32

static OpfBinary *open_binary(const char *path, const guint8 *data, gsize size)
{
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  return opf_binary_new_from_bytes(bytes, path, NULL);
}

static void find_runtimes(const guint8 *data, gsize size)
{
  g_autoptr(OpfBinary) binary = open_binary("/python3", data, size);

  opf_python_runtime_find(binary, &(OpfPythonRuntime){0});
  opf_v8_layout_read(&(OpfV8Layout){0}, binary);
}

void opf_fuzz_elf(const guint8 *data, gsize size)
{
  g_autoptr(OpfBinary) binary = open_binary(BINARY_PATH, data, size);
  if (!binary)
    return;

  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfLocator) locator = opf_locator_new(".", NULL);
  g_autoptr(OpfNamer) namer = opf_namer_new(builder, locator, OPF_NAMER_KEEP_CODE);
  OpfModuleId module = opf_builder_module(builder, opf_binary_path(binary),
                                          opf_binary_build_id(binary), OPF_MODULE_BINARY);
  OpfFrame frame = {CODE_START, module, opf_builder_unknown_location(builder, module)};
  guint64 ignored;

  opf_binary_mapping_bias(binary, CODE_START, CODE_BYTES, 0, &ignored);
  opf_binary_offset_to_address(binary, CODE_BYTES, &ignored);
  find_runtimes(data, size);
  opf_namer_set_binary(namer, module, binary);
  for (; frame.address < CODE_START + CODE_BYTES; frame.address += ADDRESS_STEP)
    opf_namer_set_caller(namer, opf_builder_append(builder, OPF_TABLE_FRAMES, &frame),
                         frame.address);
  g_assert_true(opf_namer_name_all(namer, NULL, NULL));
}

void opf_fuzz_loaded_elf(const guint8 *data, gsize size)
{
  g_autoptr(GByteArray) image = g_byte_array_append(g_byte_array_new(), data, (guint)size);

  if (opf_elf_complete_loaded(image, LOADED_AT))
    opf_fuzz_elf(image->data, image->len);
}

void opf_fuzz_split_dwarf(const guint8 *data, gsize size)
{
  OpfCursor input = opf_cursor(data, size);
  gsize wanted = opf_cursor_u16(&input);
  OpfCursor part = opf_cursor_slice(&input, MIN(wanted, opf_cursor_left(&input)));
  const char *path = wanted % 2 ? "." BINARY_PATH ".dwp" : "." BINARY_PATH ".dwo";

  g_file_set_contents_full(path, (const char *)part.at, (gssize)opf_cursor_left(&part),
                           G_FILE_SET_CONTENTS_NONE, 0600, NULL);
  opf_fuzz_elf(input.at, opf_cursor_left(&input));
  unlink(path);
}

static gboolean find_code(guint64 address, OpfCodeRange *range, gpointer table)
{
  gboolean is_generated = address >= CODE_START + CODE_BYTES;
  guint64 start = CODE_START + (is_generated ? CODE_BYTES : 0);

  *range = (OpfCodeRange){start, start + CODE_BYTES, 0, is_generated ? NULL : table, table};
  return address >= range->start && address < range->end;
}

void opf_fuzz_unwind(const guint8 *data, gsize size)
{
  OpfCursor input = opf_cursor(data, size);
  const guint8 *values = opf_cursor_take(&input, (OPF_N_REGISTERS + 1) * sizeof(guint64));
  /* A block of its own lets AddressSanitizer see a read past its end. */
  g_autofree guint8 *stack = g_memdup2(opf_cursor_take(&input, STACK_BYTES), STACK_BYTES);
  g_autoptr(OpfBinary) binary = open_binary(BINARY_PATH, input.at, opf_cursor_left(&input));
  if (!binary)
    return;

  guint machine = opf_binary_machine(binary) == EM_AARCH64 ? EM_AARCH64 : EM_X86_64;
  g_autoptr(OpfUnwindTable) table = opf_unwind_table_new(binary, NULL);
  OpfUnwoundFrame frames[MAX_FRAMES];
  OpfUnwinder unwinder = {find_code, table, frames, MAX_FRAMES};
  OpfRegisters registers;

  if (!opf_registers_from_perf(&registers, machine, opf_binary_address_size(binary) / 4,
                               opf_registers_perf_mask(machine), values))
    return;
  for (registers.pc = CODE_START; registers.pc <= CODE_START + CODE_BYTES + ADDRESS_STEP;
       registers.pc += ADDRESS_STEP) {
    opf_unwind(&unwinder, &registers, stack, STACK_BYTES);
    g_assert_true(unwinder.n_frames >= 1 && unwinder.n_frames <= MAX_FRAMES);
  }
}

static void read_jit_file(const guint8 *data, gsize size,
                          gboolean (*read)(OpfJitCode *code, OpfCursor *bytes, guint64 time))
{
  OpfJitCode code = {0};
  OpfCursor input = opf_cursor(data, size / 2);

  /* The file grows while it is read. */
  if (read(&code, &input, 1)) {
    input = opf_cursor(input.at, (gsize)(data + size - input.at));
    read(&code, &input, 2);
  }
  const OpfJitPiece *pieces = code.pieces.data;
  for (gsize i = 0; i < code.pieces.length; i++) {
    guint64 last = pieces[i].start + pieces[i].size - 1;
    guint32 found = opf_jit_code_find(&code, last, pieces[i].time);
    g_assert_cmpuint(found, <, code.pieces.length);
    g_assert_cmpuint(last - pieces[found].start, <, pieces[found].size);
    const OpfJitLine *line = opf_jit_code_line(&code, &pieces[found], last);
    g_assert_true(!line || line->file);
  }
  opf_jit_code_clear(&code);
}

void opf_fuzz_symbol_list(const guint8 *data, gsize size)
{
  g_autoptr(OpfKernel) kernel =
      opf_kernel_new(opf_fuzz_file(data, size), NULL, "_text", CODE_START);
  const char *module;

  for (guint64 address = CODE_START; address < CODE_START + CODE_BYTES; address += ADDRESS_STEP)
    opf_kernel_find(kernel, address, &module);
  read_jit_file(data, size, opf_jit_code_read_map);
  read_jit_file(data, size, opf_jit_code_read_dump);
}

void opf_fuzz_name(const guint8 *data, gsize size)
{
  g_autofree char *symbol = g_strndup((const char *)data, size);
  g_autofree char *demangled = opf_demangle(symbol);
  g_autofree char *name = g_utf8_make_valid(demangled, -1);
  g_autofree char *markup = opf_text_markup(demangled);

  g_assert_true(g_utf8_validate(markup, -1, NULL));
  g_assert_null(strpbrk(markup, "<>\"\n\r\033"));
  for (OpfNameStage stage = 0; stage < OPF_N_NAME_STAGES; stage++) {
    g_autofree char *shorter = opf_short_name(name, stage);
    g_assert_true(g_utf8_validate(shorter, -1, NULL));
    g_assert_true(*shorter || !*name);
  }
}
