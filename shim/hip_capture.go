//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

func hipStreamBeginCapture(t *thread, stream handle, mode int32) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.BeginCaptureToGraph(s, hip.CaptureMode(mode), &hip.Graph{}) })
}

func hipStreamBeginCaptureToGraph(t *thread, stream, graph handle, after *handle, edgeData uintptr, count int, mode int32) error {
	if edgeData != 0 {
		return hip.ErrNotSupported.Because("ROCm takes no data for edges either")
	}
	earlier, err := nodeList(after, count)
	if err != nil || after != nil && count == 0 {
		return hip.ErrInvalidValue.Because("the dependencies and their number disagree, or one is not a node")
	}
	return graphs.with(graph, func(g *hip.Graph) error {
		return t.onStream(stream, func(s *hip.Stream) error { return t.BeginCaptureToGraph(s, hip.CaptureMode(mode), g, earlier...) })
	})
}

func hipStreamEndCapture(t *thread, stream handle, out *handle) error {
	*out = 0
	return t.onStream(stream, func(s *hip.Stream) error { return graphs.creates(out)(t.EndCapture(s)) })
}

func hipThreadExchangeStreamCaptureMode(t *thread, outMode *int32) error {
	mode := hip.CaptureMode(*outMode)
	if mode < hip.CaptureGlobal || mode > hip.CaptureRelaxed {
		return hip.ErrInvalidValue.Because("there is no capture mode %d", *outMode)
	}
	t.CaptureMode, *outMode = mode, int32(t.CaptureMode)
	return nil
}

func hipStreamIsCapturing(t *thread, stream handle, out *int32) error {
	return hipStreamGetCaptureInfo(t, stream, out, nil)
}

func hipStreamGetCaptureInfo(t *thread, stream handle, out *int32, id *handle) error {
	return hipStreamGetCaptureInfo_v2(t, stream, out, id, nil, nil, nil)
}

func hipStreamGetCaptureInfo_v2(t *thread, stream handle, out *int32, id, graph *handle, frontier *unsafe.Pointer, count *int) error {
	const none, active, invalidated = 0, 1, 2
	return t.onStream(stream, func(s *hip.Stream) error {
		info, err := t.CaptureInfo(s)
		switch {
		case err != nil:
			return err
		case info.Graph == nil:
			return put(out, none)
		case info.Invalidated:
			return put(out, invalidated)
		}
		store(id, graphs.handleOf(info.Graph))
		store(graph, graphs.handleOf(info.Graph))
		store(count, len(info.Frontier))
		if frontier != nil {
			handles := make([]handle, len(info.Frontier))
			for i, n := range info.Frontier {
				handles[i] = nodes.handleOf(n)
			}
			*frontier = cString(string(hip.HostOf(handles))) // C keeps the array
		}
		return put(out, active)
	})
}

func hipStreamUpdateCaptureDependencies(t *thread, stream handle, handles *handle, count int, flags uint32) error {
	const add, set = 0, 1
	return t.onStream(stream, func(s *hip.Stream) error {
		info, _ := t.CaptureInfo(s)
		if info.Graph == nil {
			return hip.ErrIllegalState.Because("the stream is not capturing")
		}
		if flags > set || count > len(info.Graph.Nodes) {
			return hip.ErrInvalidValue.Because("the flags %#x are unknown, or the graph has fewer than %d nodes", flags, count)
		}
		list, err := nodeList(handles, count)
		if err != nil {
			return err
		}
		if flags == add {
			list = append(info.Frontier, list...)
		}
		return t.SetCaptureFrontier(s, list)
	})
}
