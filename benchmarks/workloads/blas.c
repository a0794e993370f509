/* CLBlast at sizes where the kernels' own time counts. */
#include "device.h"

#include <clblast_c.h>

/* From 896 rows on, CLBlast leaves its direct kernel for the tuned one. */
enum { N = 1024, SMALL = 500 };

int main(void) {
    const CLBlastLayout rows = CLBlastLayoutRowMajor;
    const CLBlastTranspose as_is = CLBlastTransposeNo, turned = CLBlastTransposeYes;
    open_device();
    cl_mem a = random_buffer(N * N), b = random_buffer(N * N), out = random_buffer(N * N);
#define CALL(name, ...) SUCCEED(CLBlastS##name(__VA_ARGS__, &queue, NULL))
    CALL(axpy, N * N, 1.5f, a, 0, 1, out, 0, 1);
    CALL(dot, N * N, out, 0, a, 0, 1, b, 0, 1);
    CALL(gemv, rows, as_is, N, N, 1.5f, a, 0, N, b, 0, 1, 0.5f, out, 0, 1);
    CALL(gemv, rows, turned, N, N, 1.5f, a, 0, N, b, 0, 1, 0.5f, out, 0, 1);
    CALL(gemv, rows, as_is, N - 1, N - 1, 1.5f, a, 0, N, b, 0, 1, 0.5f, out, 0, 1);
    CALL(gemm, rows, as_is, as_is, SMALL, SMALL, SMALL, 1.5f, a, 0, N, b, 0, N, 0.5f, out, 0, N);
    CALL(gemm, rows, as_is, as_is, N, N, N, 1.5f, a, 0, N, b, 0, N, 0.5f, out, 0, N);
    SUCCEED(clFinish(queue));
    return 0;
}
