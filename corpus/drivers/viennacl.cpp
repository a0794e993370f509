// Has ViennaCL generate and build each of its programs, and launches kernels of the common ones.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/coordinate_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/fft.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/direct_solve.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/sliced_ell_matrix.hpp>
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

namespace linalg = viennacl::linalg;
using Vector = viennacl::vector<float>;
using Rows = std::vector<std::map<unsigned, float>>;
constexpr unsigned N = 64;

template <typename... Sparse> void multiply(const Rows &rows, const Vector &x) {
    const auto one = [&](auto matrix) {
        viennacl::copy(rows, matrix);
        Vector y = linalg::prod(matrix, x);
    };
    (one(Sparse()), ...);
}

void launch() {
    std::vector<float> values(N);
    std::vector<std::vector<float>> dense(N, values);
    Rows rows(N);
    for (unsigned i = 0; i < N; i++) {
        values[i] = i * 37 % 101 / 101.0f;
        for (unsigned j = 0; j < N; j++) dense[i][j] = i == j ? N : (i * 7 + j * 3) % 11 / 11.0f;
        rows[i] = {{i, 4}, {(i + 1) % N, -1}, {(i + N - 1) % N, -1}};
    }
    Vector x(N), y(N);
    viennacl::matrix<float> a(N, N);
    viennacl::compressed_matrix<float> sparse;
    viennacl::copy(values, x);
    viennacl::copy(dense, a);
    viennacl::copy(rows, sparse);

    viennacl::scalar<float> norm = linalg::norm_2(x), dot = linalg::inner_prod(x, x);
    norm = norm + dot;
    y = 2.0f * x + linalg::element_sqrt(x);
    linalg::inclusive_scan(x, y);
    y = linalg::prod(a, x);
    viennacl::matrix<float> b = linalg::element_sqrt(a), c = linalg::prod(a, b);
    linalg::inplace_solve(a, c, linalg::lower_tag());
    y = linalg::solve(sparse, x, linalg::cg_tag(1e-3, 3));
    viennacl::fft(x, y);
    multiply<viennacl::coordinate_matrix<float>, viennacl::ell_matrix<float>, viennacl::hyb_matrix<float>,
             viennacl::sliced_ell_matrix<float>, viennacl::compressed_matrix<float>>(rows, x);
    viennacl::backend::finish();
}

int main() {
    build<scalar<float>, vector<float>, vector_multi_inner_prod<float>, vector_element<float>, scan<float>>();
    build<matrix<float, row_major>, matrix_element<float, row_major>, matrix_legacy<float, row_major>,
          matrix_solve<float, row_major, row_major>>();
    build<compressed_matrix<float>, compressed_matrix_solve<float>, compressed_compressed_matrix<float>,
          coordinate_matrix<float>, ell_matrix<float>, sliced_ell_matrix<float, unsigned>, hyb_matrix<float>>();
    build<amg<float>, bisect_kernel<float>, fft<float>, ilu<float>, iterative<float>, nmf<float>, spai<float>,
          svd<float>>();
    launch();
}
