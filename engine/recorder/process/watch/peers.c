#include "recorder/process/watch/peers.h"

#include <gio/gio.h>

#include "recorder/process/proc.h"

/* The lists are read for at most one part in so many of the time. */
#define READING_DIVISOR 50
#define MOST_SOCKETS 100000
#define STATE_LISTENING 0xa
#define HEX_DIGITS_A_WORD 8

/* "N: LOCAL:PORT REMOTE:PORT STATE QUEUES TIMER RETRIES UID TIMEOUT INODE ..." */
enum {
  FIELD_LOCAL = 1,
  FIELD_REMOTE = 2,
  FIELD_STATE = 3,
  FIELD_INODE = 9,
  N_FIELDS
};

typedef struct {
  guint16 local_port;
  gboolean listens, is_accepted;
  char remote[48]; /* as in the list */
} Socket;

struct OpfPeers {
  GHashTable *sockets; /* by inode */
  guint64 resting_until;
  char *name;
};

OpfPeers *opf_peers_new(void)
{
  OpfPeers *peers = g_new0(OpfPeers, 1);
  peers->sockets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return peers;
}

void opf_peers_free(OpfPeers *peers)
{
  g_hash_table_unref(peers->sockets);
  g_free(peers->name);
  g_free(peers);
}

static guint16 port_of(const char *address)
{
  const char *colon = strchr(address, ':');
  return colon ? (guint16)g_ascii_strtoull(colon + 1, NULL, 16) : 0;
}

/* The list has the listening sockets first. */
static void read_list(OpfPeers *peers, guint32 pid, const char *list)
{
  g_autofree char *text = opf_proc_read(NULL, "/proc/%u/net/%s", pid, list);
  g_autoptr(GHashTable) served_ports = g_hash_table_new(NULL, NULL);
  char *lines = NULL;

  if (g_hash_table_size(peers->sockets) > MOST_SOCKETS)
    g_hash_table_remove_all(peers->sockets);
  for (char *line = text ? strtok_r(text, "\n", &lines) : NULL; line;
       line = strtok_r(NULL, "\n", &lines)) {
    char *fields[N_FIELDS], *rest = NULL;
    for (guint i = 0; i < N_FIELDS; i++)
      fields[i] = strtok_r(i == 0 ? line : NULL, " ", &rest);
    guint32 inode =
        fields[FIELD_INODE] ? (guint32)g_ascii_strtoull(fields[FIELD_INODE], NULL, 10) : 0;
    if (inode == 0)
      continue;

    Socket *socket = g_new(Socket, 1);
    *socket = (Socket){port_of(fields[FIELD_LOCAL]),
                       g_ascii_strtoull(fields[FIELD_STATE], NULL, 16) == STATE_LISTENING};
    socket->is_accepted = g_hash_table_contains(served_ports, GUINT_TO_POINTER(socket->local_port));
    if (socket->listens)
      g_hash_table_add(served_ports, GUINT_TO_POINTER(socket->local_port));
    g_strlcpy(socket->remote, fields[FIELD_REMOTE], sizeof socket->remote);
    g_hash_table_insert(peers->sockets, GUINT_TO_POINTER(inode), socket);
  }
}

/* The list prints an address as the words that hold it in memory. */
static char *format_address(const char *listed)
{
  guint32 words[4] = {0};
  gsize n_words = MIN(strcspn(listed, ":") / HEX_DIGITS_A_WORD, G_N_ELEMENTS(words));

  for (gsize i = 0; i < n_words; i++) {
    g_autofree char *digits = g_strndup(listed + i * HEX_DIGITS_A_WORD, HEX_DIGITS_A_WORD);
    words[i] = (guint32)g_ascii_strtoull(digits, NULL, 16);
  }
  g_autoptr(GInetAddress) host = g_inet_address_new_from_bytes(
      (const guint8 *)words, n_words == 1 ? G_SOCKET_FAMILY_IPV4 : G_SOCKET_FAMILY_IPV6);
  g_autoptr(GSocketAddress) address = g_inet_socket_address_new(host, port_of(listed));
  return g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address));
}

const char *opf_peers_find(OpfPeers *peers, guint32 pid, const OpfNetworkSocket *socket,
                           gboolean *listens)
{
  gpointer key = GUINT_TO_POINTER(socket->inode);
  guint64 before = opf_now();

  if (!g_hash_table_contains(peers->sockets, key) && before >= peers->resting_until) {
    read_list(peers, pid, socket->list);
    peers->resting_until = before + (opf_now() - before) * READING_DIVISOR;
  }
  const Socket *found = g_hash_table_lookup(peers->sockets, key);
  *listens = found && found->listens;
  g_free(peers->name);
  /* A datagram socket without a peer takes whatever comes. */
  peers->name =
      found && !found->is_accepted && port_of(found->remote) ? format_address(found->remote) : NULL;
  return peers->name;
}
