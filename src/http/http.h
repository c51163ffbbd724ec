/* The daemon's HTTP server: a Unix socket, whose peers are known by their user, and an optional
 * TCP address, which knows nobody and only reads, unless a route checks a credential.
 *
 * Every request that reaches a handler is answered exactly once, by one of the http_reply
 * functions, at once or on any later turn of the loop. It stays valid until then, even if its
 * client has gone; answering frees it. No function here calls a handler before it returns.
 * Creating a server makes the process ignore SIGPIPE. */
#ifndef METE_HTTP_HTTP_H
#define METE_HTTP_HTTP_H

#include <jansson.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/instant.h"

struct event_base;

typedef struct http_server http_server;
typedef struct http_request http_request;

/* The statuses that mete answers with, and their reason phrases. */
#define HTTP_STATUSES(ROW)                                                                         \
    ROW(STATUS_OK, 200, "OK")                                                                      \
    ROW(STATUS_CREATED, 201, "Created")                                                            \
    ROW(STATUS_BAD_REQUEST, 400, "Bad Request")                                                    \
    ROW(STATUS_FORBIDDEN, 403, "Forbidden")                                                        \
    ROW(STATUS_NOT_FOUND, 404, "Not Found")                                                        \
    ROW(STATUS_WRONG_METHOD, 405, "Method Not Allowed")                                            \
    ROW(STATUS_TIMED_OUT, 408, "Request Timeout")                                                  \
    ROW(STATUS_CONFLICT, 409, "Conflict")                                                          \
    ROW(STATUS_LENGTH_REQUIRED, 411, "Length Required")                                            \
    ROW(STATUS_TOO_LARGE, 413, "Content Too Large")                                                \
    ROW(STATUS_TOO_MANY, 429, "Too Many Requests")                                                 \
    ROW(STATUS_HEAD_TOO_LARGE, 431, "Request Header Fields Too Large")                             \
    ROW(STATUS_INTERNAL_ERROR, 500, "Internal Server Error")                                       \
    ROW(STATUS_UNAVAILABLE, 503, "Service Unavailable")                                            \
    ROW(STATUS_STORAGE_FULL, 507, "Insufficient Storage")

#define HTTP_STATUS_CODE(name, code, phrase) name = (code),
typedef enum { HTTP_STATUSES(HTTP_STATUS_CODE) } http_status;

typedef void http_handler(http_request *request, void *context);

/* A line of the routing table, which is written as docs/openapi.yaml is:
 *
 *     {"GET", "/v1/jobs/{id}/wait", wait_for_job, .query = "until"},
 *
 * HEAD follows GET's routes. The TCP address serves only GET, unless a route says otherwise. */
typedef struct {
    const char *method;
    const char *path; /* a segment in braces matches any one segment */
    http_handler *handle;
    const char *query;      /* the keys that it takes, between spaces; any other is refused */
    bool socket_only;       /* a GET that the TCP address refuses too */
    bool checks_credential; /* a POST that it serves, as the handler proves who asks */
    bool offloaded; /* its work grows with the data, so it is always done as by http_offload() */
} http_route;

/* Each that is 0 takes its default, which docs/openapi.yaml states. */
typedef struct {
    int head_bytes, body_bytes;
    int connections;          /* on the socket, in all; lowered to fit RLIMIT_NOFILE */
    int connections_per_user; /* on the socket */
    int tcp_connections;      /* apart, so that anonymous clients cannot crowd out users */
    duration timeout;         /* for a whole request to arrive, or a whole answer to be taken */
} http_limits;

/* What the state needs in order to be read by a worker: see http_offload(). Each may be NULL. */
typedef struct {
    /* Before the fork. It may put that off until some worker has finished, by returning false. */
    bool (*prepare)(void *context);
    void (*enter)(void *context);  /* in the worker, before the handler */
    void (*finish)(void *context); /* once for each `prepare` that succeeded */
} http_worker_hooks;

typedef struct {
    const http_route *routes; /* must outlive the server */
    int route_count;
    void *context; /* for the handlers */
    http_limits limits;
    http_worker_hooks workers;
} http_settings;

http_server *http_server_create(struct event_base *loop, const http_settings *settings);

/* Sends what it can of the answers already given, closes everything and removes the socket's file.
 * Requests that are still unanswered are freed, without a call to their watchers. */
void http_server_destroy(http_server *self);

/* Serves a Unix socket with these permissions. A socket left by a dead daemon is replaced; one that
 * still answers, or any other kind of file, is an error. */
bool http_listen_unix(http_server *self, const char *path, mode_t mode, error *err);

/* Serves "PORT" or ":PORT" on loopback, or "HOST:PORT" or "[IPV6]:PORT". Port 0 takes a free one.
 */
bool http_listen_tcp(http_server *self, const char *address, error *err);

/* Where the TCP address is, as "http://127.0.0.1:9464"; NULL without one. */
const char *http_url(const http_server *self);

/* Who is asking, as the kernel says. */
typedef struct {
    uid_t uid;
    gid_t gid;
    pid_t pid;
} http_peer;

/* NULL on the TCP address. */
const http_peer *http_peer_of(const http_request *request);

/* The decoded segment that the route calls {name}, or NULL if it has none. */
const char *http_parameter(const http_request *request, const char *name);

/* The decoded value of a query key, or NULL. */
const char *http_query(const http_request *request, const char *key);

/* The body's JSON object, which the caller releases. An empty body is {}. */
json_t *http_body_json(const http_request *request, error *err);

/* Answers with a document, and takes over the caller's reference to it. */
void http_reply_json(http_request *request, http_status status, json_t *document);

/* Answers with {"error": "cause; cure"}. */
void http_reply_error(http_request *request, http_status status, const char *format, ...)
    PRINTF_LIKE(3);

/* Answers with a copy of `length` bytes. */
void http_reply_bytes(http_request *request, http_status status, const char *content_type,
                      const char *bytes, size_t length);

/* For an answer that may be long in coming: if the client goes away first, `forget` is called and
 * the request is then freed, so `forget` must drop every pointer to it and must not answer it.
 * Such requests have only a part of the connections. Beyond it, this refuses the request and
 * returns false. */
bool http_watch(http_request *request, http_handler *forget, void *context);

/* For an answer that may take long to work out: has the route's handler called again in a worker,
 * which is a forked copy of this process, and returns true. In the worker it returns false. There
 * the handler must answer before it returns, and nothing that it changes in memory lasts. */
bool http_offload(http_request *request);

#endif
