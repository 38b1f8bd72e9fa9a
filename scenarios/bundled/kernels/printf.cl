kernel void greet(float scale) {
  int id = get_global_id(0);
  printf("item %d: %s %.2f %v2d", id, "hello", id * scale, (int2)(id, -id));
}

// It holds a printf, so every launch gets a buffer.
kernel void maybe(int speak) {
  if (speak) printf("spoke\n");
}
