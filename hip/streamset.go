package hip

import "slices"

// A program may have tens of thousands of streams. So a call that concerns
// all of a device's looks only at a set of those that could matter to it.

// streamRole names one of a device's sets.
type streamRole uint8

const (
	liveStreams       streamRole = iota // all that are not destroyed
	busyStreams                         // those whose work may not have ended
	unfollowedStreams                   // the blocking ones that capture, or have work that the null stream does not follow yet
	streamRoles
)

// plays reports whether the stream still belongs in a set.
func (s *Stream) plays(role streamRole) bool {
	switch {
	case s.destroyed:
		return false
	case role == busyStreams:
		return s.unmarked || !s.tail.done()
	case role == unfollowedStreams:
		return s.capturing() || s.followedByNull != s.operations
	default:
		return true
	}
}

// enlist puts the stream in a set. It leaves by itself, once it no longer belongs.
func (s *Stream) enlist(role streamRole) {
	if s.enlisted[role] || role == unfollowedStreams && (s.id == 0 || s.options.NonBlocking) {
		return
	}
	d := s.device
	if set := &d.streams[role]; len(*set) == cap(*set) {
		d.prune(role)
		*set = slices.Grow(*set, len(*set)) // so that pruning stays rare
	}
	s.enlisted[role] = true
	d.streams[role] = append(d.streams[role], s)
}

// countWork notes that the stream has been given work.
func (s *Stream) countWork() {
	s.operations++
	s.enlist(busyStreams)
	s.enlist(unfollowedStreams)
}

func (d *device) prune(role streamRole) {
	d.streams[role] = slices.DeleteFunc(d.streams[role], func(s *Stream) bool {
		s.enlisted[role] = s.plays(role)
		return !s.enlisted[role]
	})
}

// streamsOf returns a set's streams, in order of creation. It is a copy, since others may change the set while the caller waits.
func (d *device) streamsOf(role streamRole) []*Stream {
	d.prune(role)
	slices.SortFunc(d.streams[role], func(a, b *Stream) int { return a.serial - b.serial })
	return slices.Clone(d.streams[role])
}
