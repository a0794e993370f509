typedef uint index;
