/* Answers the requests of a small web shop, one after another. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUESTS 12000
#define REQUEST_BYTES 4096
#define PAGE_BYTES 32768
#define RIGHT_CHECKSUM 0x378b5a21u

/* Stands in for the network. The caller frees the request. */
__attribute__((noinline)) char *receive_request(unsigned number)
{
  char *request = malloc(REQUEST_BYTES);
  unsigned choice = number * 2654435761u >> 16;

  if (!request) abort();
  memset(request, ' ', REQUEST_BYTES);
  snprintf(request, REQUEST_BYTES, "%s /item/%u", choice % 4 == 0 ? "BREW" : "GET", choice);
  return request;
}

/* Stands in for making a page and sending it. */
__attribute__((noinline)) unsigned send_page(const char *request)
{
  unsigned char *page = malloc(PAGE_BYTES);
  unsigned digest = 0;

  if (!page) abort();
  memset(page, ' ', PAGE_BYTES);
  strcpy((char *)page, request);
  for (size_t i = 0; i < PAGE_BYTES; i++) digest = digest * 31 + page[i];
  free(page);
  return digest;
}

__attribute__((noinline)) unsigned answer(unsigned number)
{
  char *request = receive_request(number);

  if (strncmp(request, "GET ", 4) != 0) {
    return 400;
  }
  unsigned digest = send_page(request);
  free(request);
  return digest;
}

int main(void)
{
  unsigned checksum = 0;

  for (unsigned number = 0; number < REQUESTS; number++) checksum = checksum * 31 + answer(number);

  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
