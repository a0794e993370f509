// ViennaCL's vectors, dense matrices and sparse matrices, with a million elements each.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/vector.hpp>

using namespace viennacl;

int main() {
    const unsigned side = 1024, count = side * side, rows = count / 4;
    vector<float> x = scalar_vector<float>(count, 1), y = x, row = scalar_vector<float>(side, 1);
    x += 2.0f * y;
    scalar<float> product = linalg::inner_prod(x, y);

    matrix<float> dense = scalar_matrix<float>(side, side, 1), small = scalar_matrix<float>(512, 512, 1);
    vector<float> column = linalg::prod(dense, row);
    matrix<float> square = linalg::prod(small, small);

    std::vector<std::map<unsigned, float>> entries(rows);
    for (unsigned at = 0; at < rows; at++)
        for (unsigned distance : {0, 1, 2, 512}) entries[at][(at + distance) % rows] = 1;
    compressed_matrix<float> sparse;
    copy(entries, sparse);
    vector<float> given = scalar_vector<float>(rows, 1), result = linalg::prod(sparse, given);
    backend::finish();
}
