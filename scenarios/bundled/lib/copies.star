"""What the copy scenarios share."""

def sizes(smallest, largest, factor):
    """Returns smallest, smallest x factor, ... and last of all largest."""
    if smallest > largest:
        refuse("min_size (%d) is above max_size (%d)" % (smallest, largest))
    found = []
    while smallest < largest:
        found.append(smallest)
        smallest *= factor
    return found + [largest]

def gbps(size, ns):
    """Returns a bandwidth in 10^9 bytes a second, to three decimals."""
    return (size * 1000 // max(ns, 1)) / 1000

def paths(steps):
    """Names the paths that the steps of a transfers recorder took."""
    return "+".join(sorted(set([step.path for step in steps])))

def need_gpus(n):
    if hip.device_count() < n:
        refuse("this needs %d GPUs, but the machine has %d: add --set gpus=%d" % (n, hip.device_count(), n))

def enable_if_possible(peer):
    """Gives the current device access to a peer, if the topology allows."""
    if hip.can_access_peer(hip.device(), peer):
        hip.enable_peer_access(peer)
