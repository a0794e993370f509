// Has ViennaCL generate and build each of its programs.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <viennacl/matrix.hpp>
#include <viennacl/vector.hpp>

#include <viennacl/linalg/opencl/kernels/amg.hpp>
#include <viennacl/linalg/opencl/kernels/bisect.hpp>
#include <viennacl/linalg/opencl/kernels/compressed_compressed_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/compressed_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/coordinate_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/ell_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/fft.hpp>
#include <viennacl/linalg/opencl/kernels/hyb_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/ilu.hpp>
#include <viennacl/linalg/opencl/kernels/iterative.hpp>
#include <viennacl/linalg/opencl/kernels/matrix_solve.hpp>
#include <viennacl/linalg/opencl/kernels/nmf.hpp>
#include <viennacl/linalg/opencl/kernels/scan.hpp>
#include <viennacl/linalg/opencl/kernels/sliced_ell_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/spai.hpp>
#include <viennacl/linalg/opencl/kernels/svd.hpp>

using namespace viennacl::linalg::opencl::kernels;
using viennacl::row_major;

template <typename... Programs> void build() { (Programs::init(viennacl::ocl::current_context()), ...); }

int main() {
    build<scalar<float>, vector<float>, vector_multi_inner_prod<float>, vector_element<float>, scan<float>>();
    build<matrix<float, row_major>, matrix_element<float, row_major>, matrix_legacy<float, row_major>,
          matrix_solve<float, row_major, row_major>>();
    build<compressed_matrix<float>, compressed_matrix_solve<float>, compressed_compressed_matrix<float>,
          coordinate_matrix<float>, ell_matrix<float>, sliced_ell_matrix<float, unsigned>, hyb_matrix<float>>();
    build<amg<float>, bisect_kernel<float>, fft<float>, ilu<float>, iterative<float>, nmf<float>, spai<float>,
          svd<float>>();
}
