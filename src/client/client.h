/* The live commands' side of the daemon's API: finding the daemon, asking it, and turning what
 * goes wrong into a message and an exit status. */
#ifndef METE_CLIENT_CLIENT_H
#define METE_CLIENT_CLIENT_H

#include <jansson.h>

#include "base/instant.h"
#include "base/text.h"

typedef struct client client;

/* This process's daemon: at METE_SOCKET, else the system's socket, else the user's own. The choice
 * never changes, so a job's id keeps its meaning for as long as a command runs. Nothing is
 * connected until a request is made, and the client is never destroyed. */
client *client_default(void);

/* A client of the daemon in this state folder. For NULL or the system's, the choice is as above. */
client *client_create_for(const char *state_folder);
void client_destroy(client *self);

/* The state folder of the daemon that METE_SOCKET names, else the system's. The caller frees it. */
char *client_default_state_folder(void);

/* Whether it is reached over TCP, where it does not know who asks. */
bool client_is_remote(const client *self);

/* The name of the daemon's engine, or "" if it does not answer. It is asked only once. */
const char *client_engine_name(client *self);

/* The daemon's answer, for the caller to release, or NULL. */
json_t *client_get(client *self, const char *path, error *err);

/* The same for an answer that is not JSON, which is appended to `content`. */
bool client_get_text(client *self, const char *path, text *content, error *err);

/* Sends `body`, which may be NULL, at most once. If the answer is lost, the error says that the
 * request may have been carried out. */
json_t *client_post(client *self, const char *path, const json_t *body, error *err);

/* Something to do, ten times a second, during a wait. Returning false gives up the wait. */
typedef struct {
    bool (*step)(void *context, error *err);
    void *context;
} idle_callback;

/* A GET that may take for ever. Once this client has reached the daemon, it asks again whenever
 * the daemon goes away. `on_idle` may be NULL. */
json_t *client_await(client *self, const char *path, const idle_callback *on_idle, error *err);

/* Prints the error. Returns EXIT_FAILED if the daemon was absent or unwilling, and
 * EXIT_BAD_INPUT if the request was at fault. */
int client_error(const client *self, const error *err);

/* Which of the two a refusal with this HTTP status calls for. */
int client_status_for(long long refusal);

/* Appends "?name=value" or "&name=value" to a path, unless `value` is NULL. */
void client_add_query(text *path, const char *name, const char *value);

/* The same for a time, in Unix seconds, unless it is UNSTATED. */
void client_add_time(text *path, const char *name, instant when);

typedef void document_printer(const json_t *document);

/* The whole of a command that makes one request, a GET or a POST, and shows the answer as JSON or
 * through `print`. Each returns the exit status. The second releases `body`. */
int client_get_and_print(const char *path, bool as_json, document_printer *print);
int client_post_and_print(const char *path, json_t *body, bool as_json, document_printer *print);

#endif
