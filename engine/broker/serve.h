/* Checks a request, and carries it out. */
#pragma once

#include <stdbool.h>

#include "broker/protocol.h"

/* Who called, and what polkit allowed them. */
typedef struct {
  uid_t uid;
  gid_t gid;
  bool whole_system;
} OpfBrokerGrant;

/* Whether the request is a known operation with its own fields alone. `fd` came with it, or is -1.
 */
bool opf_broker_is_well_formed(const OpfBrokerRequest *request, int fd);

/* Answers a well-formed request with a descriptor, or with -1 and errno. Sets `*refusal` if it is
 * the broker that says no. */
int opf_broker_serve(const OpfBrokerGrant *grant, const OpfBrokerRequest *request, int group_fd,
                     OpfBrokerRefusal *refusal);
