typedef struct { float x, y; } Point;

kernel void run(global const Point *in, global Point *out, int n) {
    uint i = get_global_id(0);
    out[i] = in[i + n];
}
