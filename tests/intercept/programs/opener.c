/* Opens the OpenCL library named by its argument, as OpenCV does, and builds stdin with -Werror.
   With no argument it checks that dlsym still answers as the C library's does. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "device.h"

#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

static int check_dlsym(void) {
    /* Counted from here, the next library is the preloaded one. Counted from there, it is not. */
    Dl_info next;
    REQUIRE(dladdr(dlsym(RTLD_NEXT, "dlsym"), &next));
    puts(next.dli_fname);
    void *library = dlopen("libm.so.6", RTLD_NOW);
    REQUIRE(!dlsym(library, "clBuildProgram") && dlerror());
    REQUIRE(dlsym(library, "cos") && !dlerror());
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 2) return check_dlsym();
    static char text[4096];
    const char *source = text;
    REQUIRE(fread(text, 1, sizeof text - 1, stdin));
    void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    REQUIRE(library);
    cl_platform_id platform;
    SUCCEED(CALL(clGetPlatformIDs)(1, &platform, NULL));
    SUCCEED(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    REQUIRE(context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL));
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    SUCCEED(CALL(clBuildProgram)(program, 0, NULL, "-Werror", NULL, NULL));
    REQUIRE(CALL(clCreateKernel)(program, "k", NULL) && !dlerror());
    return 0;
}
