package shader

// defineMemory adds the scalar memory, flat, buffer and LDS instructions.
func defineMemory(table) {}
