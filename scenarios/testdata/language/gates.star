"""The operations whose operands are checked for size mean what they do in Python."""
def gather(*args, **named):
    return list(args) + sorted(named.items())

def update(a):
    return len(a)

check_equal([2 * 3 * 4, 2.5 * 2, 2 * 2.5, 7 % 4, -7 % 4, (1 << 70) * 2], [24, 5.0, 5.0, 3, 1, 1 << 71])
check_equal(["ab" * 2, 2 * "ab", [1] * 2, 2 * (1,), [1] * -1], ["abab", "abab", [1, 1], (1, 1), []])
check_equal(["%d %s" % (1, [2]), "{a}".format(a = 2 * 2), "-".join(["a", "b"])], ["1 [2]", "4", "a-b"])
check_equal(gather(0, a = 1, *[1, 2], **{"b": 2}), [0, 1, 2, ("a", 1), ("b", 2)])
check_equal([[i * j for j in range(i)] for i in range(4) if i > 1], [[0, 2], [0, 3, 6]])
check_equal({k: [v for _ in range(v)] for k, v in zip("ab".elems(), (1, 2))}, {"a": [1], "b": [2, 2]})

numbers = [1, 2]
alias = numbers
numbers += range(1)
numbers[0] *= 3 * 2
check_equal(alias, [6, 2, 0])

large = array.zeros("u8", 17 * MiB)
large += large
check_equal(update(large), 17 * MiB)
