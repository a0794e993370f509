/* An ordinary CLBlast program: `clblast ROUTINE...` writes each routine's result to stdout.
   A number among them sets the side of the matrices from there on. */
#include "device.h"

#include <clblast_c.h>
#include <string.h>

static size_t N = 37;

static CLBlastStatusCode call(const char *routine, cl_mem a, cl_mem b, cl_mem out) {
    const CLBlastLayout rows = CLBlastLayoutRowMajor;
    const CLBlastTranspose as_is = CLBlastTransposeNo;
#define ROUTINE(name, ...)                                                                                   \
    if (!strcmp(routine, #name)) return CLBlastS##name(__VA_ARGS__, &queue, NULL)
    ROUTINE(axpy, N * N, 1.5f, a, 0, 1, out, 0, 1);
    ROUTINE(scal, N * N, 1.5f, out, 0, 1);
    ROUTINE(copy, N * N, a, 0, 1, out, 0, 1);
    ROUTINE(swap, N * N, a, 0, 1, out, 0, 1);
    ROUTINE(dot, N * N, out, 0, a, 0, 1, b, 0, 1);
    ROUTINE(nrm2, N * N, out, 0, a, 0, 1);
    ROUTINE(asum, N * N, out, 0, a, 0, 1);
    ROUTINE(gemv, rows, as_is, N, N, 1.5f, a, 0, N, b, 0, 1, 0.5f, out, 0, 1);
    ROUTINE(symv, rows, CLBlastTriangleUpper, N, 1.5f, a, 0, N, b, 0, 1, 0.5f, out, 0, 1);
    ROUTINE(ger, rows, N, N, 1.5f, a, 0, 1, b, 0, 1, out, 0, N);
    ROUTINE(gemm, rows, as_is, as_is, N, N, N, 1.5f, a, 0, N, b, 0, N, 0.5f, out, 0, N);
    ROUTINE(syrk, rows, CLBlastTriangleUpper, as_is, N, N, 1.5f, a, 0, N, 0.5f, out, 0, N);
    ROUTINE(omatcopy, rows, CLBlastTransposeYes, N, N, 1.5f, a, 0, N, out, 0, N);
    return CLBlastNotImplemented;
}

int main(int argc, char **argv) {
    open_device();
    for (int i = 1; i < argc; i++) {
        if (atoi(argv[i])) N = atoi(argv[i++]);
        cl_mem a = random_buffer(N * N), b = random_buffer(N * N), out = random_buffer(N * N);
        SUCCEED(call(argv[i], a, b, out));
        print_buffer(out, N * N * sizeof(float));
    }
    return 0;
}
