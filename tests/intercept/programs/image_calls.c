/* Launches that write to images, in ways that only C can try. It exits with 0 if all is as OpenCL says. */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "launch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 5 };
static const size_t ORIGIN[3], WHOLE[] = {SIDE, SIDE, 1};
static const char SOURCE[] =
    "kernel void k(write_only image2d_t out, global const int *unless, int y) {"
    "    if (!unless) write_imageui(out, (int2)(get_global_id(0), y), (uint4)(y + 1));"
    "}";
static cl_program program;
static atomic_int calls;

static cl_mem new_image(void) {
    cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    cl_mem image = clCreateImage2D(context, CL_MEM_WRITE_ONLY, &format, SIDE, SIDE, 0, NULL, NULL);
    REQUIRE(image);
    return image;
}

static cl_kernel writer(cl_program from, cl_mem image, int y) {
    cl_kernel kernel = clCreateKernel(from, "k", NULL);
    SUCCEED(clSetKernelArg(kernel, 0, sizeof image, &image));
    SUCCEED(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    SUCCEED(clSetKernelArg(kernel, 2, sizeof y, &y));
    return kernel;
}

static void write_row(cl_program from, cl_mem image, int y, cl_event gate, cl_event *event) {
    cl_kernel kernel = writer(from, image, y);
    SUCCEED(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, WHOLE, NULL, !!gate, gate ? &gate : NULL, event));
    SUCCEED(clReleaseKernel(kernel));
}

static int first_of_row(cl_mem image, int y) {
    unsigned char pixels[SIDE][SIDE];
    SUCCEED(clEnqueueReadImage(queue, image, CL_TRUE, ORIGIN, WHOLE, 0, 0, pixels, 0, NULL, NULL));
    return pixels[y][0];
}

static void await_call(void) {
    for (int waited = 0; !calls && waited < 20000; waited++) usleep(1000);
    REQUIRE(atomic_exchange(&calls, 0) == 1);
}

static void on_event(cl_event event, cl_int state, void *unused) {
    cl_command_type type;
    SUCCEED(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    REQUIRE(state == CL_COMPLETE && type == CL_COMMAND_NDRANGE_KERNEL && !unused);
    calls++;
}

static void on_destruction(cl_mem image, void *unused) { calls += image && !unused; }

/* The event and the image are released before the launch has run. */
static void lifetimes(void) {
    cl_mem image = new_image();
    cl_event gate = clCreateUserEvent(context, NULL), event;
    write_row(program, image, 0, gate, &event);
    SUCCEED(clRetainEvent(event));
    cl_uint references;
    SUCCEED(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
    REQUIRE(references == 2);
    SUCCEED(clSetEventCallback(event, CL_COMPLETE, on_event, NULL));
    for (int i = 0; i < 2; i++) SUCCEED(clReleaseEvent(event));
    SUCCEED(clSetUserEventStatus(gate, CL_COMPLETE));
    SUCCEED(clReleaseEvent(gate));
    SUCCEED(clFlush(queue));
    await_call();
    write_row(program, image, 1, NULL, NULL);
    SUCCEED(clSetMemObjectDestructorCallback(image, on_destruction, NULL));
    SUCCEED(clReleaseMemObject(image));
    SUCCEED(clFinish(queue));
    await_call();
}

static void launch_next(cl_event event, cl_int state, void *image) {
    REQUIRE(event && state == CL_COMPLETE);
    write_row(program, image, 1, NULL, NULL);
    calls++;
}

/* The second launch asks about the first one's event, from that event's callback. */
static void from_a_callback(void) {
    cl_mem image = new_image();
    cl_event gate = clCreateUserEvent(context, NULL), event;
    write_row(program, image, 0, gate, &event);
    SUCCEED(clSetEventCallback(event, CL_COMPLETE, launch_next, image));
    SUCCEED(clSetUserEventStatus(gate, CL_COMPLETE));
    SUCCEED(clFlush(queue));
    await_call();
    REQUIRE(first_of_row(image, 0) == 1 && first_of_row(image, 1) == 2);
    SUCCEED(clReleaseEvent(event));
    SUCCEED(clReleaseEvent(gate));
    SUCCEED(clReleaseMemObject(image));
}

static void refused_launches(void) {
    cl_mem image = new_image();
    cl_kernel kernel = writer(program, image, 2);
    size_t huge = 1 << 20;
    unsigned char ones[SIDE * SIDE];
    SUCCEED(clEnqueueWriteImage(queue, image, CL_TRUE, ORIGIN, WHOLE, 0, 0, memset(ones, 1, sizeof ones), 0,
                                NULL, NULL));
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &huge, &huge, 0, NULL, NULL) != CL_SUCCESS);
    REQUIRE(clEnqueueTask(queue, kernel, 1, NULL, NULL) == CL_INVALID_EVENT_WAIT_LIST);
    REQUIRE(first_of_row(image, 2) == 1);
    SUCCEED(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    REQUIRE(first_of_row(image, 2) == 3 && first_of_row(image, 3) == 1);
    SUCCEED(clReleaseKernel(kernel));
    SUCCEED(clReleaseMemObject(image));
}

static void through_a_binary(void) {
    size_t size;
    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    SUCCEED(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded =
        clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    SUCCEED(clBuildProgram(loaded, 0, NULL, "", NULL, NULL));
    cl_mem image = new_image();
    write_row(loaded, image, 3, NULL, NULL);
    REQUIRE(first_of_row(image, 3) == 4);
    SUCCEED(clReleaseMemObject(image));
    SUCCEED(clReleaseProgram(loaded));
    free(binary);
}

static void *keep_writing(void *shared) {
    static atomic_int rows;
    int y = rows++;
    for (int i = 0; i < 20; i++) {
        cl_mem own = new_image();
        cl_event event;
        write_row(program, own, y, NULL, NULL);
        const size_t start[] = {0, y, 0}, row[] = {SIDE, 1, 1};
        SUCCEED(clEnqueueFillImage(queue, shared, (cl_uint[4]){9}, start, row, 0, NULL, NULL));
        write_row(program, shared, y, NULL, &event);
        SUCCEED(clWaitForEvents(1, &event));
        SUCCEED(clReleaseEvent(event));
        SUCCEED(clReleaseMemObject(own));
    }
    return NULL;
}

static void threads(void) {
    cl_mem image = new_image();
    pthread_t all[SIDE];
    for (int y = 0; y < SIDE; y++) SUCCEED(pthread_create(&all[y], NULL, keep_writing, image));
    for (int y = 0; y < SIDE; y++) SUCCEED(pthread_join(all[y], NULL));
    for (int y = 0; y < SIDE; y++) REQUIRE(first_of_row(image, y) == y + 1);
    SUCCEED(clReleaseMemObject(image));
}

/* Prints a comma after each launch, to part what spy.c prints. */
static void copies(void) {
    cl_mem image = new_image();
    for (int step = 0; step < 7; step++) {
        cl_event gate = step == 4 ? clCreateUserEvent(context, NULL) : NULL;
        if (step == 2)
            SUCCEED(clEnqueueFillImage(queue, image, (cl_uint[4]){0}, ORIGIN, WHOLE, 0, NULL, NULL));
        write_row(program, image, 0, gate, NULL);
        if (gate) SUCCEED(clSetUserEventStatus(gate, CL_COMPLETE));
        putchar(',');
    }
    SUCCEED(clFinish(queue));
}

int main(int argc, char **argv) {
    open_device();
    SUCCEED(clBuildProgram(program = program_from(SOURCE), 0, NULL, "", NULL, NULL));
    if (argc > 1 && !strcmp(argv[1], "copies")) return copies(), 0;
    lifetimes();
    from_a_callback();
    refused_launches();
    through_a_binary();
    threads();
    return 0;
}
