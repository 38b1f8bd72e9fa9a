package extents

// Of returns the extent's bytes of a buffer.
func (e Extent) Of(data []byte) []byte { return data[e.Start:e.End] }

// With returns the least extent that holds both.
func (e Extent) With(other Extent) Extent {
	switch {
	case e.Size() == 0:
		return other
	case other.Size() == 0:
		return e
	}
	return Extent{min(e.Start, other.Start), max(e.End, other.End)}
}

// Holds reports whether all of other lies in e.
func (e Extent) Holds(other Extent) bool { return e.With(other) == e }

// Meets reports whether the two share a byte.
func (e Extent) Meets(other Extent) bool { return max(e.Start, other.Start) < min(e.End, other.End) }
