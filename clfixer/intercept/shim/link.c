/* Linking the stand-ins, or failing that the originals. */
#include "entry_points.h"
#include "info.h"
#include "objects.h"
#include "session.h"

cl_program on_clLinkProgram(const struct opencl *cl, cl_context context, BUILD_PARAMETERS, cl_uint count,
                            const cl_program *inputs, program_callback notify, void *data, cl_int *status) {
    if (!count || !inputs || (data && !notify))
        return cl->clLinkProgram(context, BUILD_ARGUMENTS, count, inputs, notify, data, status);

    cl_program built[count];
    bool any_fixed = false;
    for (cl_uint i = 0; i < count; i++) any_fixed |= (built[i] = borrow_built(cl, inputs[i])) != inputs[i];
    cl_int result = CL_SUCCESS;
    cl_program linked = cl->clLinkProgram(context, BUILD_ARGUMENTS, count, built, NULL, NULL, &result);
    for (cl_uint i = 0; i < count; i++) give_back(cl, inputs[i], built[i]);

    if (result != CL_SUCCESS && any_fixed) {
        cl_int second_result = CL_SUCCESS;
        cl_program second =
            cl->clLinkProgram(context, BUILD_ARGUMENTS, count, inputs, NULL, NULL, &second_result);
        if (second_result == CL_SUCCESS && linked && is_rejected_binary(cl, linked, second)) {
            cl->clReleaseProgram(second);
        } else {
            if (linked) cl->clReleaseProgram(linked);
            linked = second;
            result = second_result;
            say("clfixer: the fixed sources did not link; the driver gets the originals\n");
        }
    }
    for (cl_uint i = 0; result != CL_SUCCESS && i < count; i++) say_findings(inputs[i]);
    if (linked || result == CL_LINK_PROGRAM_FAILURE) notify_application(notify, linked, data);
    if (status) *status = result;
    return linked;
}
