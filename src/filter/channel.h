/* Whole messages over the socket between the filter and its child process. */
#ifndef METE_FILTER_CHANNEL_H
#define METE_FILTER_CHANNEL_H

#include "base/text.h"

/* Fails if the other end has gone. */
bool channel_send(int socket, const text *message);

/* Replaces `message` with the next one. Fails if the other end has gone, or on the socket's
 * timeout. */
bool channel_receive(int socket, text *message);

#endif
