package hierarchy

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// wire is one direction of a link.
type wire struct {
	calendar      Calendar
	back          *wire
	byte          pace
	header, reply pace // for each packet
	split         pace // for each packet that answers a read
	payload       uint8
	latency       sim.Time

	lane  *series.Lane // or nil
	owner sim.Agent    // of that series
	name  string
}

// newLink returns one direction of width parallel links; its back is the other.
func newLink(c memory.LinkConfig, width int) *wire {
	w := wire{byte: paceOf(float64(c.Bandwidth) * float64(width)), payload: c.Payload.Log2(), latency: c.Latency}
	w.header, w.reply = w.byte.times(c.Header), w.byte.times(c.Reply)
	w.calendar = NewCalendar(w.byte.time(sim.KiB))
	back := w
	w.back, back.back = &back, &w
	return &w
}

func (p pace) times(bytes float64) pace { return pace(float64(p) * bytes) }

// send returns when the last of n bytes has arrived. Each packet that is read was asked for by one with no data.
func (w *wire) send(now, at sim.Time, n sim.Bytes, read bool) sim.Time {
	reply := w.reply
	if read {
		reply += w.header
	}
	if reply != 0 {
		w.back.calendar.Reserve(now, at, reply.time(w.packets(n)))
	}
	busy := w.busy(n, read)
	sent := w.calendar.Reserve(now, at, busy)
	if w.lane != nil {
		w.lane.Spread(sent-busy, sent, int64(n))
	}
	return sent + w.latency
}

func (w *wire) packets(n sim.Bytes) sim.Bytes { return (n + 1<<(w.payload&63) - 1) >> (w.payload & 63) }

// busy returns how long n bytes and their headers occupy the wire.
func (w *wire) busy(n sim.Bytes, read bool) sim.Time {
	header := w.header
	if read {
		header += w.split
	}
	return w.byte.time(n) + header.time(w.packets(n))
}

// Route describes the way from one agent to another.
type Route struct {
	XGMI    bool // all of it is xGMI between GPUs
	Hops    int
	Width   int // parallel links of its narrowest hop
	Latency sim.Time

	wires []*wire
}

// Links joins a node's GPUs to the host and to each other.
type Links struct {
	config     memory.LinksConfig
	routes     [][]Route // by agent, from and to
	wires      []*wire
	partitions int // of each GPU
}

// NewLinks returns the links of a node. The config must be valid.
func NewLinks(gpus int, c memory.LinksConfig) *Links { return NewSharedLinks(gpus, 1, c) }

// NewSharedLinks is NewLinks for GPUs that each have some partitions.
func NewSharedLinks(gpus, partitions int, c memory.LinksConfig) *Links {
	l := &Links{config: c, routes: square[Route](gpus + 1), partitions: partitions}
	l.routePCIe(gpus)
	wiring, _ := c.Wiring()
	for first := 0; first < gpus; first += c.Hive {
		l.routeHive(first, min(c.Hive, gpus-first), wiring)
	}
	l.routePartitions(gpus)
	return l
}

func newRoute(wires []*wire, width int, xgmi bool) Route {
	r := Route{XGMI: xgmi, Hops: len(wires), Width: width, wires: wires}
	for _, w := range wires {
		r.Latency += w.latency
	}
	return r
}

// routePCIe joins every two agents through their sockets.
func (l *Links) routePCIe(gpus int) {
	c := &l.config
	up, socket := make([]*wire, gpus+1), make([]int, gpus+1)
	socket[sim.Host] = c.HostSocket
	for i := range gpus {
		w := newLink(c.PCIe.LinkConfig, 1)
		w.back.split = w.byte.times(c.PCIe.DownHeader)
		l.name(w, l.firstOf(i), "PCIe_Out")
		l.name(w.back, l.firstOf(i), "PCIe_In")
		up[sim.GPUAgent(i)], socket[sim.GPUAgent(i)] = w, i/c.GPUsPerSocket
	}
	between := map[[2]int]*wire{}
	for from := range l.routes {
		for to := range l.routes {
			if from == to {
				continue
			}
			var wires []*wire
			if up[from] != nil {
				wires = append(wires, up[from])
			}
			if a, b := socket[from], socket[to]; a != b {
				if between[[2]int{a, b}] == nil {
					w := newLink(c.Socket, 1)
					l.name(w, sim.Host, fmt.Sprintf("Socket%d_To_Socket%d", a, b))
					l.name(w.back, sim.Host, fmt.Sprintf("Socket%d_To_Socket%d", b, a))
					between[[2]int{a, b}], between[[2]int{b, a}] = w, w.back
				}
				wires = append(wires, between[[2]int{a, b}])
			}
			if up[to] != nil {
				wires = append(wires, up[to].back)
			}
			l.routes[from][to] = newRoute(wires, 1, false)
		}
	}
}

// routeHive gives each two GPUs of a hive their widest xGMI path, and of those the shortest.
func (l *Links) routeHive(first, n int, wiring [][]int) {
	wires := square[*wire](n)
	var widths []int
	for a := range n {
		for b := range a {
			if width := wiring[a][b]; width > 0 {
				wires[a][b] = newLink(l.config.XGMI, width)
				wires[b][a] = wires[a][b].back
				l.name(wires[a][b], l.firstOf(first+a), fmt.Sprintf("XGMI_To_GPU%d", l.firstOf(first+b).GPU()))
				l.name(wires[b][a], l.firstOf(first+b), fmt.Sprintf("XGMI_To_GPU%d", l.firstOf(first+a).GPU()))
				widths = append(widths, width)
			}
		}
	}
	slices.Sort(widths)
	for _, width := range slices.Compact(widths) { // a wider path replaces a narrower one
		for from := range n {
			paths := make([][]*wire, n)
			for reached := []int{from}; len(reached) > 0; reached = reached[1:] {
				a := reached[0]
				for b := range n {
					if wiring[a][b] >= width && b != from && paths[b] == nil {
						paths[b], reached = append(slices.Clone(paths[a]), wires[a][b]), append(reached, b)
						l.routes[sim.GPUAgent(first+from)][sim.GPUAgent(first+b)] = newRoute(paths[b], width, true)
					}
				}
			}
		}
	}
}

// Route returns the way from one agent to another.
func (l *Links) Route(from, to sim.Agent) Route { return l.routes[from][to] }

// Reaches reports whether the topology lets an agent address another's memory.
func (l *Links) Reaches(by, home sim.Agent) bool {
	switch {
	case by == home || home == sim.Host:
		return true
	case by == sim.Host:
		return l.config.LargeBAR
	default:
		return l.routes[by][home].XGMI || l.config.PCIePeers
	}
}

// Latency returns the unloaded time from one agent to another.
func (l *Links) Latency(from, to sim.Agent) sim.Time { return l.routes[from][to].Latency }

// Send writes n bytes and returns when the last arrives. To the sender itself that is at once.
func (l *Links) Send(now, at sim.Time, from, to sim.Agent, n sim.Bytes) sim.Time {
	return l.carry(now, at, from, to, n, false)
}

// Answer is Send for bytes that the receiver reads, whose requests load the opposite direction.
func (l *Links) Answer(now, at sim.Time, from, to sim.Agent, n sim.Bytes) sim.Time {
	return l.carry(now, at, from, to, n, true)
}

// carry lets packets cut through each hop, so the slowest sets the pace.
func (l *Links) carry(now, at sim.Time, from, to sim.Agent, n sim.Bytes, read bool) sim.Time {
	done := at
	for _, w := range l.routes[from][to].wires {
		done = max(done+w.latency, w.send(now, at, n, read))
		at += w.latency
	}
	return done
}

// countBusy counts the time that a GPU's access to another agent's memory takes on the slowest wire.
func (l *Links) countBusy(by, home sim.Agent, n sim.Bytes, read bool, count *sim.Counters) {
	route := &l.routes[by][home]
	if read {
		route = &l.routes[home][by]
	}
	var busy sim.Time
	for _, w := range route.wires {
		busy = max(busy, w.busy(n, read))
	}
	counter := sim.LinkTime // what is not xGMI shares the link to the host
	if route.XGMI {
		const ways = sim.ExtensionCounters - sim.LinkTime
		counter += max(sim.Counter(l.packageOf(home)-l.packageOf(by))%ways, 1)
	}
	count[counter] += uint64(busy)
}

func square[T any](n int) [][]T {
	rows := make([][]T, n)
	for i := range rows {
		rows[i] = make([]T, n)
	}
	return rows
}
