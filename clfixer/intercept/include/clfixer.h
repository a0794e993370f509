/* clfixer for a kernel generator's bake function. Copy this file into your project: it is C and C++, and
   needs only libdl. Include it after your OpenCL header.

       struct clfixer fixer = clfixer_open(NULL);
       status = clfixer_build_program(&fixer, &program, 1, &device, options);   // was clBuildProgram
       clfixer_close(&fixer);

   Where clfixer is not installed, one line on stderr says so and programs are built as they are. */
#ifndef CLFIXER_H
#define CLFIXER_H

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" char **environ;
#else
extern char **environ;
#endif

struct clfixer {
    void *session;
    cl_int (*bake)(void *, cl_program, cl_uint, const cl_device_id *, const char *, cl_program *);
    pid_t child;
    int channel;
};

/* The child says where its shim and its server are, then keeps the server alive until we hang up. */
static inline pid_t clfixer_spawn_(const char *const *options, int channel) {
    const char *command[64] = {"clfixer", "run"};
    size_t count = 2;
    while (options && *options && count < 59) command[count++] = *options++;
    if (options && *options) return 0;
    command[count++] = "--";
    command[count++] = "/bin/sh";
    command[count++] = "-c";
    command[count] = "printf '%s\\n' \"$CLFIXER_SHIM\" \"$CLFIXER_SOCKET\" \"$CLFIXER_SOCKET_SECONDS\"; "
                     "trap '' INT QUIT; read -r line";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : child;
}

static inline void clfixer_connect_(struct clfixer *fixer) {
    char reply[4352] = "", shim[4096], socket_name[128];
    int seconds, lines = 0;
    for (size_t size = 0; lines < 3 && size < sizeof reply - 1;) {
        ssize_t got = read(fixer->channel, reply + size, 1);
        if (got == 1) lines += reply[size++] == '\n';
        else if (got == 0 || errno != EINTR) return;
    }
    int fields = sscanf(reply, "%4095[^\n] %127[^\n] %d", shim, socket_name, &seconds);
    void *library = fields == 3 ? dlopen(shim, RTLD_NOW) : NULL;
    if (!library) return;
    void *(*open_session)(const char *, int);
    void *functions[] = {dlsym(library, "clfixer_session"), dlsym(library, "clfixer_bake")};
    memcpy(&open_session, &functions[0], sizeof open_session);
    memcpy(&fixer->bake, &functions[1], sizeof fixer->bake);
    if (open_session && fixer->bake) fixer->session = open_session(socket_name, seconds);
}

/* `options` are those of `clfixer run`, ended by NULL, or NULL to fix for the device itself.
   This starts a process: open once and build many programs, from any thread. */
static inline struct clfixer clfixer_open(const char *const *options) {
    struct clfixer fixer = {NULL, NULL, 0, -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        fixer.channel = ends[0];
        fixer.child = clfixer_spawn_(options, ends[1]);
        close(ends[1]);
    }
    if (fixer.child) clfixer_connect_(&fixer);
    if (!fixer.session) fputs("clfixer: could not be started; the driver gets the original source\n", stderr);
    return fixer;
}

/* As clBuildProgram. If the source needed a fix, `*program` is released and replaced by the fixed program. */
static inline cl_int clfixer_build_program(const struct clfixer *fixer, cl_program *program,
                                           cl_uint device_count, const cl_device_id *devices,
                                           const char *options) {
    if (!fixer->session) return clBuildProgram(*program, device_count, devices, options, NULL, NULL);
    cl_program fixed = NULL;
    cl_int status = fixer->bake(fixer->session, *program, device_count, devices, options, &fixed);
    if (fixed) {
        clReleaseProgram(*program);
        *program = fixed;
    }
    return status;
}

static inline void clfixer_close(struct clfixer *fixer) {
    if (fixer->channel >= 0) {
        shutdown(fixer->channel, SHUT_RDWR);
        close(fixer->channel);
    }
    if (fixer->child) waitpid(fixer->child, NULL, 0);
    fixer->session = NULL;
    fixer->child = 0;
    fixer->channel = -1;
}

#endif
