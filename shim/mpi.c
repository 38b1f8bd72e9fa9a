//go:build linux

// Open MPI's launcher listens on every interface, whichever it is told to use. A run is one host, so loopback will do.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "shim.h"

static int is_open_mpi(const void *code) {
  Dl_info object;
  return dladdr(code, &object) && object.dli_fname && (strstr(object.dli_fname, "mca_oob_tcp") || strstr(object.dli_fname, "libopen-rte"));
}

int bind(int fd, __CONST_SOCKADDR_ARG to, socklen_t size) {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } address = {0};
  if (size > sizeof address || !is_open_mpi(__builtin_return_address(0))) return REAL(bind)(fd, to, size);
  memcpy(&address, to.__sockaddr__, size);
  if (address.any.sa_family == AF_INET && address.v4.sin_addr.s_addr == INADDR_ANY) address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr)) address.v6.sin6_addr = in6addr_loopback;
  return REAL(bind)(fd, &address.any, size);
}
