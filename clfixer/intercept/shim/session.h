/* The connection to the Python side. It knows nothing of OpenCL. */
#pragma once

#include "message.h"

#define EXPORTED __attribute__((visibility("default")))

struct session;

/* Sessions are never freed: another thread may be in the middle of a build. */
EXPORTED struct session *clfixer_session(const char *name, int seconds);

/* Makes `session`, or none if NULL, serve this process's builds. Returns the one before. */
EXPORTED struct session *clfixer_attach(struct session *session);

struct session *attached_session(void);

/* The reply to "hello", which holds for the whole session. Empty if there is no session or no reply. */
const struct message *session_settings(struct session *session);

/* The reply. If there is none, it is empty and the user has been told. */
struct message session_ask(struct session *session, const struct message *request);

/* Waits for no reply, and says nothing if it fails. The server reads requests in the order of their sending. */
void session_tell(struct session *session, const struct message *request);

/* Writes `text`, if any, to stderr. */
void say(const char *text);
