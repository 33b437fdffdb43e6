#include "timing/loop-body.h"

static const OpfStack *row_of(const OpfBuilder *builder, OpfStackId stack)
{
  return opf_builder_row(builder, OPF_TABLE_STACKS, stack);
}

/* A stack that is cut starts with a frame such as [truncated], and may belong anywhere. */
static gboolean is_whole(const OpfBuilder *builder, OpfStackId stack)
{
  while (row_of(builder, stack)->parent != OPF_NONE)
    stack = row_of(builder, stack)->parent;

  const OpfFrame *root = opf_builder_row(builder, OPF_TABLE_FRAMES, row_of(builder, stack)->frame);
  return root->address != OPF_NO_ADDRESS;
}

/* The outermost part of `stack` that `last` lacks, or OPF_NONE, as also if they share nothing. */
static OpfStackId find_new_call(const OpfBuilder *builder, OpfStackId stack, OpfStackId last)
{
  OpfStackId call = OPF_NONE;

  /* A parent has a lower id than its children. */
  while (stack != last && stack != OPF_NONE && last != OPF_NONE) {
    if (stack > last)
      stack = row_of(builder, call = stack)->parent;
    else
      last = row_of(builder, last)->parent;
  }
  return stack == last ? call : OPF_NONE;
}

void opf_loop_body_learn(OpfLoopBody *body, const OpfBuilder *builder, OpfStackId stack,
                         guint64 turn)
{
  if (stack == OPF_NONE || !is_whole(builder, stack))
    return;

  OpfStackId call = find_new_call(builder, stack, body->last_stack - 1);
  guint32 number = (guint32)(turn % OPF_NONE);

  body->last_stack = stack + 1;
  if (call == OPF_NONE)
    return;
  guint32 first = opf_id_map_get(&body->first_turns, call);
  if (first == OPF_NONE)
    opf_id_map_set(&body->first_turns, call, number);
  else if (first != number)
    opf_id_map_set(&body->inside, call, TRUE);
}

gboolean opf_loop_body_holds(const OpfLoopBody *body, const OpfBuilder *builder, OpfStackId stack)
{
  while (stack != OPF_NONE && opf_id_map_get(&body->inside, stack) == OPF_NONE)
    stack = row_of(builder, stack)->parent;
  return stack != OPF_NONE;
}

void opf_loop_body_clear(OpfLoopBody *body)
{
  opf_id_map_clear(&body->first_turns);
  opf_id_map_clear(&body->inside);
}
