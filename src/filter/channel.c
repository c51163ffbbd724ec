/* A message is its length, and then its bytes. */
#include "filter/channel.h"

#include <errno.h>
#include <sys/socket.h>

static bool send_all(int socket, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t sent = send(socket, bytes, length, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes += sent;
        length -= (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t received = recv(socket, bytes, length, 0);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        bytes += received;
        length -= (size_t)received;
    }
    return true;
}

bool channel_send(int socket, const text *message)
{
    return send_all(socket, (const char *)&message->length, sizeof message->length) &&
           send_all(socket, text_string(message), message->length);
}

bool channel_receive(int socket, text *message)
{
    text_clear(message);
    size_t length = 0;
    if (!receive_all(socket, (char *)&length, sizeof length))
        return false;
    while (message->length < length) {
        char piece[4096];
        size_t left = length - message->length;
        size_t wanted = left < sizeof piece ? left : sizeof piece;
        if (!receive_all(socket, piece, wanted))
            return false;
        text_append_bytes(message, piece, wanted);
    }
    return true;
}
