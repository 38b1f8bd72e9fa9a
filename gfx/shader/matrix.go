package shader

func (v vectorTable) matrices() {}
