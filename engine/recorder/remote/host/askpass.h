/* Brings ssh's questions to the client. ssh has no terminal, and so runs the program in SSH_ASKPASS
 * for each. That is opflame-remote again, which asks the first one through a socket. */
#pragma once

#include <gio/gio.h>

#include "recorder/remote/host/client-link.h"

typedef struct OpfAskpass OpfAskpass;

/* Sets the variables for ssh in `launcher`, unless the user has chosen a program of their own. */
OpfAskpass *opf_askpass_new(GSubprocessLauncher *launcher, OpfClientLink *client, GError **error);
void opf_askpass_free(OpfAskpass *askpass);

/* Answers the open question. */
void opf_askpass_answer(OpfAskpass *askpass, const char *text);

/* Whether ssh has started this process to ask. Then the second is all that it does. */
gboolean opf_askpass_is_called(void);
int opf_askpass_main(const char *prompt);
