/* Finds the daemon, and makes requests of it. Only a GET is ever repeated. */
#include "client/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/ascii.h"
#include "base/memory.h"
#include "base/path.h"
#include "client/default_paths.h"
#include "client/documents.h"
#include "client/http_call.h"
#include "options/console.h"

enum {
    STEP_MS = 100,
    TIMEOUT_MS = 120 * 1000, /* after which a daemon is taken to be stuck */
    RETRIES_BEFORE_NOTE = 20,
};

struct client {
    char *address;
    bool named;   /* by METE_SOCKET */
    bool reached; /* ever */
    char *engine; /* its name; NULL until it has been asked for */
    int failure;  /* the exit status that the last request's failure calls for */
};

typedef struct {
    const char *path;
    const char *json; /* a POST's body; NULL for a GET */
    bool waits_for_ever;
    const idle_callback *on_idle;
} call;

typedef enum { ANSWERED, DAEMON_AWAY, GAVE_UP } call_result;

client *client_create_for(const char *state_folder)
{
    const char *named = getenv("METE_SOCKET");
    text address = {0};
    if (state_folder && strcmp(state_folder, SYSTEM_STATE) != 0)
        text_printf(&address, "%s/" SOCKET_NAME, state_folder);
    else if (named)
        text_append(&address, named);
    client *self = memory_zeroed(1, sizeof *self);
    *self = (client){.named = address.length > 0, .failure = EXIT_BAD_INPUT};
    if (!self->named && access(SYSTEM_SOCKET, F_OK) == 0) {
        text_append(&address, SYSTEM_SOCKET);
    } else if (!self->named) {
        default_paths_append_own_folder(&address);
        text_append(&address, "/" SOCKET_NAME);
    }
    self->address = text_take(&address);
    return self;
}

client *client_default(void)
{
    static client *only;
    if (!only)
        only = client_create_for(NULL);
    return only;
}

/* Every daemon but the system's keeps its socket in its state folder. */
char *client_default_state_folder(void)
{
    const client *self = client_default();
    char *beside = path_beside(self->address, ".");
    char *folder = self->named && !client_is_remote(self) ? realpath(beside, NULL) : NULL;
    free(beside);
    if (folder && strcmp(folder, SYSTEM_SOCKET_FOLDER) != 0)
        return folder;
    free(folder);
    return memory_copy_string(SYSTEM_STATE);
}

void client_destroy(client *self)
{
    if (!self)
        return;
    free(self->address);
    free(self->engine);
    free(self);
}

bool client_is_remote(const client *self)
{
    return http_call_is_remote(self->address);
}

/* Builds on the cause that `err` holds. */
static void explain_absence(const client *self, error *err)
{
    if (self->named)
        error_set(err,
                  "no daemon answers at %s (%s); start `mete serve`, or correct METE_SOCKET, "
                  "which names the mete.sock in the daemon's state folder",
                  self->address, err->message);
    else if (strcmp(self->address, SYSTEM_SOCKET) == 0)
        error_set(err,
                  "no daemon answers at %s (%s); ask an administrator to start `mete serve`, or "
                  "set METE_SOCKET to another daemon's socket",
                  self->address, err->message);
    else
        error_set(err,
                  "no daemon answers at %s or %s (%s); start one with `mete serve`, or set "
                  "METE_SOCKET to its socket",
                  SYSTEM_SOCKET, self->address, err->message);
}

static const char *cure_for_timeout(const call *request)
{
    return request->json ? "the request may have been carried out, so look at `mete queue --all` "
                           "before you repeat it"
                         : "try again";
}

static bool call_on_idle(const call *request, error *err)
{
    return !request->on_idle || request->on_idle->step(request->on_idle->context, err);
}

static call_result gather_reply(const client *self, const call *request, int connection,
                                http_call_reply *reply, error *err)
{
    int timeout = request->on_idle ? STEP_MS : request->waits_for_ever ? -1 : TIMEOUT_MS;
    http_call_progress progress = REPLY_PARTIAL;
    while (progress == REPLY_PARTIAL) {
        int ready = poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, timeout);
        if (ready > 0)
            progress = http_call_receive(connection, reply);
        else if (!request->waits_for_ever && (ready == 0 || errno != EINTR))
            break;
        else if (!call_on_idle(request, err))
            return GAVE_UP;
    }
    if (progress == REPLY_WHOLE)
        return ANSWERED;
    if (progress == REPLY_NOT_HTTP) {
        error_set(err, "what answers at %s is not mete; check METE_SOCKET", self->address);
        return GAVE_UP;
    }
    error_set(err, "the daemon at %s %s; %s", self->address,
              progress == REPLY_CUT_OFF ? "hung up without an answer" : "does not answer",
              cure_for_timeout(request));
    return DAEMON_AWAY;
}

static void explain_refusal(client *self, const http_call_reply *reply, error *err)
{
    json_t *document = json_loadb(reply->body, reply->body_length, 0, NULL);
    const char *message = json_string_value(json_object_get(document, "error"));
    if (message)
        error_set(err, "%s", message);
    else if (reply->status == 413)
        error_set(err, "the request is too large; shorten the command or the environment");
    else
        error_set(err, "%s answered with HTTP status %d; check that it is a mete daemon",
                  self->address, reply->status);
    json_decref(document);
    self->failure = client_status_for(reply->status);
}

static call_result call_once(client *self, const call *request, http_call_reply *reply, error *err)
{
    self->failure = EXIT_FAILED;
    text_clear(&reply->bytes);
    int connection = http_call_connect(self->address, err);
    if (connection < 0) {
        explain_absence(self, err);
        return DAEMON_AWAY;
    }
    self->reached = true;
    http_call_send(connection, request->json ? "POST" : "GET", request->path, request->json);
    call_result result = gather_reply(self, request, connection, reply, err);
    close(connection);
    if (result != ANSWERED || reply->status / 100 == 2)
        return result;
    explain_refusal(self, reply, err);
    /* Too busy, or on its way down. */
    return reply->status == 429 || reply->status == 503 ? DAEMON_AWAY : GAVE_UP;
}

static bool make_call(client *self, const call *request, http_call_reply *reply, error *err)
{
    call_result result = call_once(self, request, reply, err);
    for (int64_t retries = 0; result == DAEMON_AWAY && request->waits_for_ever && self->reached;
         retries++) {
        if (retries == RETRIES_BEFORE_NOTE)
            console_note("the daemon is away or busy; running jobs go on, and so does this wait");
        poll(NULL, 0, STEP_MS);
        result = call_on_idle(request, err) ? call_once(self, request, reply, err) : GAVE_UP;
    }
    if (result == ANSWERED)
        self->failure = EXIT_BAD_INPUT;
    return result == ANSWERED;
}

static json_t *call_for_json(client *self, const call *request, error *err)
{
    http_call_reply reply = {0};
    json_t *document = NULL;
    if (make_call(self, request, &reply, err)) {
        document = json_loadb(reply.body, reply.body_length, 0, NULL);
        if (!document)
            error_set(err, "the answer from %s is not JSON; check that it is a mete daemon",
                      self->address);
    }
    text_free(&reply.bytes);
    return document;
}

json_t *client_get(client *self, const char *path, error *err)
{
    return call_for_json(self, &(call){.path = path}, err);
}

bool client_get_text(client *self, const char *path, text *content, error *err)
{
    http_call_reply reply = {0};
    bool answered = make_call(self, &(call){.path = path}, &reply, err);
    if (answered)
        text_append_bytes(content, reply.body, reply.body_length);
    text_free(&reply.bytes);
    return answered;
}

const char *client_engine_name(client *self)
{
    if (!self->engine) {
        error ignored;
        json_t *status = client_get(self, "/v1/status", &ignored);
        self->engine = memory_copy_string(field_text(status, "engine"));
        self->failure = EXIT_BAD_INPUT;
        json_decref(status);
    }
    return self->engine;
}

json_t *client_post(client *self, const char *path, const json_t *body, error *err)
{
    char *json = body ? json_dumps(body, JSON_COMPACT) : NULL;
    if (body && !json)
        memory_exhausted();
    json_t *document = call_for_json(self, &(call){.path = path, .json = json ? json : "{}"}, err);
    free(json);
    return document;
}

json_t *client_await(client *self, const char *path, const idle_callback *on_idle, error *err)
{
    return call_for_json(self, &(call){.path = path, .waits_for_ever = true, .on_idle = on_idle},
                         err);
}

int client_error(const client *self, const error *err)
{
    console_error(err);
    return self->failure;
}

int client_status_for(long long refusal)
{
    return refusal == 400 || refusal == 404 || refusal == 413 ? EXIT_BAD_INPUT : EXIT_FAILED;
}

void client_add_query(text *path, const char *name, const char *value)
{
    if (!value)
        return;
    text_printf(path, "%c%s=", strchr(text_string(path), '?') ? '&' : '?', name);
    for (; *value; value++) {
        if (ascii_is_digit(*value) || ascii_count_letters(value) > 0 || strchr("-._", *value))
            text_append_char(path, *value);
        else
            text_printf(path, "%%%02X", (unsigned char)*value);
    }
}

void client_add_time(text *path, const char *name, instant when)
{
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%lld", (long long)(when / SECOND));
    client_add_query(path, name, when == UNSTATED ? NULL : seconds);
}

static int call_and_print(const char *path, const json_t *body, bool as_json,
                          document_printer *print)
{
    client *daemon = client_default();
    error err;
    json_t *document =
        body ? client_post(daemon, path, body, &err) : client_get(daemon, path, &err);
    int status = document ? EXIT_OK : client_error(daemon, &err);
    if (document && as_json)
        console_json(json_incref(document));
    else if (document)
        print(document);
    json_decref(document);
    return status;
}

int client_get_and_print(const char *path, bool as_json, document_printer *print)
{
    return call_and_print(path, NULL, as_json, print);
}

int client_post_and_print(const char *path, json_t *body, bool as_json, document_printer *print)
{
    if (!body)
        memory_exhausted();
    int status = call_and_print(path, body, as_json, print);
    json_decref(body);
    return status;
}
