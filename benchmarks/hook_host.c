/* `hook_host COUNT` prints the microseconds that a launch took, in each of COUNT batches. */
#include "device.h"

#include <time.h>

enum { LAUNCHES = 1000 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static cl_program build(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    SUCCEED(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

/* The launches wait for an event, so that the device's threads do not compete with the calls being timed. */
static void time_launches(int count) {
    cl_kernel kernel =
        clCreateKernel(build("kernel void k(global uint *x) { *x = *x % 25u / 5u; }"), "k", NULL);
    cl_mem buffer = random_buffer(1);
    size_t one = 1;
    while (count--) {
        cl_event gate = clCreateUserEvent(context, NULL);
        SUCCEED(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
        double start = microseconds();
        for (int i = 0; i < LAUNCHES; i++) {
            SUCCEED(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
            SUCCEED(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
        }
        printf("%f ", (microseconds() - start) / LAUNCHES);
        SUCCEED(clSetUserEventStatus(gate, CL_COMPLETE));
        SUCCEED(clFinish(queue));
    }
    puts("");
}

int main(int argc, char **argv) {
    open_device();
    REQUIRE(argc == 2);
    time_launches(atoi(argv[1]));
    return 0;
}
