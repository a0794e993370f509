/* `program_api OPTIONS SCENARIO...` checks the OpenCL program API against the specification.

   Every source drops a `const`. So with the option -Werror it builds only if it was fixed. */
#include "launch.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNATURE "kernel void k(const global uint *in, global uint *out) {\n"
#define DROP_CONST "    global uint *p = in;\n"
#define COMPUTE "    out[get_global_id(0)] = p[get_global_id(0)] % 25u / DIVISOR;\n}\n"
#define SOURCE SIGNATURE DROP_CONST COMPUTE

static const char *extra_options;

static const char *options(const char *own) {
    static _Thread_local char joined[256];
    snprintf(joined, sizeof joined, "%s %s", own, extra_options);
    return joined;
}

static cl_program built(const char *source, const char *own_options) {
    cl_program program = program_from(source);
    SUCCEED(clBuildProgram(program, 0, NULL, options(own_options), NULL, NULL));
    return program;
}

static const char *text_of(cl_program program, cl_program_info name) {
    static char text[4096];
    SUCCEED(clGetProgramInfo(program, name, sizeof text, text, NULL));
    return text;
}

static const char *build_text_of(cl_program program, cl_program_build_info name) {
    static char text[4096];
    SUCCEED(clGetProgramBuildInfo(program, device, name, sizeof text, text, NULL));
    return text;
}

static cl_build_status status_of(cl_program program) {
    cl_build_status status;
    SUCCEED(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_uint references_to(cl_program program) {
    cl_uint count;
    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_uint references_to_context(void) {
    cl_uint count;
    SUCCEED(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_program owner_of(cl_kernel kernel) {
    cl_program program;
    SUCCEED(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    return program;
}

static void strings(void) {
    const char *whole[] = {SIGNATURE, DROP_CONST, COMPUTE};
    const char *padded[] = {SIGNATURE "not this", DROP_CONST, COMPUTE "nor this"};
    size_t lengths[] = {strlen(SIGNATURE), 0, strlen(COMPUTE)};
    cl_program programs[] = {clCreateProgramWithSource(context, 3, whole, NULL, NULL),
                             clCreateProgramWithSource(context, 3, padded, lengths, NULL)};
    for (int i = 0; i < 2; i++) {
        SUCCEED(clBuildProgram(programs[i], 1, &device, options("-DDIVISOR=5u"), NULL, NULL));
        REQUIRE(!strcmp(text_of(programs[i], CL_PROGRAM_SOURCE), SOURCE));
        REQUIRE(program_computes(queue, programs[i], 5));
    }
}

static void rebuild(void) {
    cl_program program = built(SOURCE, "-DDIVISOR=5u");
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, options("-DDIVISOR=3u"), NULL, NULL) == CL_INVALID_OPERATION);
    REQUIRE(computes_on(queue, kernel, 5));
    SUCCEED(clReleaseKernel(kernel));
    SUCCEED(clBuildProgram(program, 0, NULL, options("-DDIVISOR=3u"), NULL, NULL));
    REQUIRE(program_computes(queue, program, 3));
    /* Now nothing needs a fix. */
    SUCCEED(clBuildProgram(program, 0, NULL, options("-DDIVISOR=4u -Dconst="), NULL, NULL));
    REQUIRE(program_computes(queue, program, 4));
    REQUIRE(clBuildProgram(program, 0, NULL, options(""), NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    REQUIRE(status_of(program) == CL_BUILD_ERROR);
    REQUIRE(strstr(build_text_of(program, CL_PROGRAM_BUILD_LOG), ":3:"));
}

static void queries(void) {
    cl_program program = built(SOURCE "#pragma message \"for the log\"\n", "-DDIVISOR=5u");
    size_t count, size;
    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL));
    REQUIRE(count == 1 && !strcmp(text_of(program, CL_PROGRAM_KERNEL_NAMES), "k"));
    REQUIRE(status_of(program) == CL_BUILD_SUCCESS);
    REQUIRE(strstr(build_text_of(program, CL_PROGRAM_BUILD_OPTIONS), "-DDIVISOR=5u"));
    REQUIRE(strstr(build_text_of(program, CL_PROGRAM_BUILD_LOG), ":5:9: for the log"));

    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    SUCCEED(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    REQUIRE(program_computes(queue, loaded, 5));
}

static void bad_calls(void) {
    cl_program program = built(SOURCE, "-DDIVISOR=5u");
    cl_int status;
    REQUIRE(clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL) == CL_INVALID_PROGRAM);
    REQUIRE(clBuildProgram(program, 1, NULL, options("-DDIVISOR=3u"), NULL, NULL) == CL_INVALID_VALUE);
    REQUIRE(clBuildProgram(program, 0, NULL, options("-DDIVISOR=3u"), NULL, &status) == CL_INVALID_VALUE);
    REQUIRE(!clCreateKernel(program, "absent", &status) && status == CL_INVALID_KERNEL_NAME);
    REQUIRE(!clCreateProgramWithSource(context, 0, NULL, NULL, &status) && status == CL_INVALID_VALUE);
    REQUIRE(program_computes(queue, program, 5));
}

static void lifetimes(void) {
    cl_uint before = references_to_context();
    cl_program program = built(SOURCE, "-DDIVISOR=5u");
    SUCCEED(clRetainProgram(program));
    REQUIRE(references_to(program) == 2);
    SUCCEED(clReleaseProgram(program));
    cl_kernel kernel;
    SUCCEED(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    SUCCEED(clRetainKernel(kernel));
    SUCCEED(clReleaseProgram(program));
    SUCCEED(clReleaseKernel(kernel));

    /* Only the kernel keeps the program alive. */
    REQUIRE(owner_of(kernel) == program && !strcmp(text_of(program, CL_PROGRAM_SOURCE), SOURCE));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    SUCCEED(clReleaseKernel(kernel));
    REQUIRE(owner_of(clone) == program && status_of(program) == CL_BUILD_SUCCESS);
    SUCCEED(clReleaseKernel(clone));
    REQUIRE(references_to_context() == before);
}

struct notice {
    cl_program program;
    cl_build_status status;
    int calls;
};

static void note(cl_program program, void *data) {
    struct notice *notice = data;
    *notice = (struct notice){program, status_of(program), notice->calls + 1};
}

static void callbacks(void) {
    cl_program program = program_from(SOURCE);
    struct notice notice = {0};
    SUCCEED(clBuildProgram(program, 0, NULL, options("-DDIVISOR=5u"), note, &notice));
    REQUIRE(notice.calls == 1 && notice.program == program && notice.status == CL_BUILD_SUCCESS);
    clBuildProgram(program, 0, NULL, options(""), note, &notice);
    REQUIRE(notice.calls == 2 && notice.program == program && notice.status == CL_BUILD_ERROR);
}

/* `hidden` is compiled by PoCL but not seen by clfixer. */
static void link_with(const char *hidden, const char *own_options) {
    char source[1024];
    snprintf(source, sizeof source,
             "#include <parts/divisor.h>\nuint rest(uint x);\n" SIGNATURE
             "#ifdef POCL_DEVICE_ADDRESS_BITS\n%s\n#endif\n" DROP_CONST
             "    out[get_global_id(0)] = rest(p[get_global_id(0)]) / DIVISOR;\n}\n",
             hidden);
    const char *name = "parts/divisor.h";
    cl_program header = program_from("#define DIVISOR 5u\n");
    cl_program units[] = {program_from(source), program_from("uint rest(uint x) { return x % 25u; }\n")};
    struct notice notice = {0};
    SUCCEED(clCompileProgram(units[0], 0, NULL, own_options, 1, &header, &name, note, &notice));
    REQUIRE(notice.calls == 1 && notice.program == units[0] && notice.status == CL_BUILD_SUCCESS);
    SUCCEED(clCompileProgram(units[1], 0, NULL, own_options, 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, units, note, &notice, NULL);
    REQUIRE(linked && notice.calls == 2 && notice.program == linked);
    REQUIRE(program_computes(queue, linked, 5));
}

static void compile_and_link(void) { link_with("", options("")); }

static void link_needs_the_original(void) {
    link_with("#define const void absent(void); absent(); const", "");
}

static void *build_in_thread(void *argument) {
    cl_uint divisor = (size_t)argument;
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    char define[32];
    snprintf(define, sizeof define, "-DDIVISOR=%uu", divisor);
    for (int round = 0; round < 2; round++) {
        cl_program program = built(SOURCE, define);
        REQUIRE(program_computes(own, program, divisor));
        SUCCEED(clReleaseProgram(program));
    }
    return NULL;
}

static void threads(void) {
    pthread_t all[8];
    for (size_t i = 0; i < 8; i++)
        SUCCEED(pthread_create(&all[i], NULL, build_in_thread, (void *)(3 + i % 4 * 2)));
    for (size_t i = 0; i < 8; i++) SUCCEED(pthread_join(all[i], NULL));
}

static void children(void) {
    REQUIRE(wait(NULL) == -1);
    for (int replaces_itself = 0; replaces_itself < 2; replaces_itself++) {
        int status;
        if (fork() == 0) {
            if (replaces_itself) execl("/proc/self/exe", "child", extra_options, "strings", NULL);
            else built(SOURCE, "-DDIVISOR=5u");
            _exit(replaces_itself);
        }
        REQUIRE(wait(&status) > 0 && status == 0);
    }
}

static void two_devices(void) {
    cl_platform_id platform;
    cl_device_id both[2];
    cl_uint count;
    SUCCEED(clGetPlatformIDs(1, &platform, NULL));
    SUCCEED(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, both, &count));
    REQUIRE(count == 2 && (context = clCreateContext(NULL, 2, both, NULL, NULL, NULL)));
    cl_program program = built(SOURCE, "-DDIVISOR=5u");
    for (int i = 0; i < 2; i++)
        REQUIRE(program_computes(clCreateCommandQueue(context, both[i], 0, NULL), program, 5));
    /* Now nothing needs a fix, while the other device has one. */
    SUCCEED(clBuildProgram(program, 1, &both[1], "-DDIVISOR=4u -Dconst=", NULL, NULL));
    REQUIRE(program_computes(clCreateCommandQueue(context, both[1], 0, NULL), program, 4));
}

int main(int argc, char **argv) {
    extra_options = argv[1];
    open_device();
    for (int i = 2; i < argc; i++) {
#define SCENARIO(name)                                                                                       \
    if (!strcmp(argv[i], #name)) name(), puts(#name)
        SCENARIO(strings);
        SCENARIO(rebuild);
        SCENARIO(queries);
        SCENARIO(bad_calls);
        SCENARIO(lifetimes);
        SCENARIO(callbacks);
        SCENARIO(compile_and_link);
        SCENARIO(link_needs_the_original);
        SCENARIO(threads);
        SCENARIO(children);
        SCENARIO(two_devices);
    }
    return 0;
}
