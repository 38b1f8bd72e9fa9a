// Package pool keeps what has been freed, so that a steady state allocates nothing.
package pool

// Pop takes the last value off a free list, if it has one.
func Pop[T any](free *[]T) (value T, ok bool) {
	n := len(*free) - 1
	if n < 0 {
		return value, false
	}
	value, *free = (*free)[n], (*free)[:n]
	return value, true
}

// Of is a free list of objects, which come back as they were left.
type Of[T any] []*T

// Get returns a freed object, or a new one.
func (p *Of[T]) Get() *T {
	if x, ok := Pop((*[]*T)(p)); ok {
		return x
	}
	return new(T)
}

// Put frees an object.
func (p *Of[T]) Put(x *T) { *p = append(*p, x) }
