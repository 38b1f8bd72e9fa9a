package report

import (
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// Hardware is what a report must know of a node.
type Hardware struct {
	RDNA            bool // some counters have another unit there
	GPUs            int
	Product, Target string
	TargetVersion   int // 90402 for gfx942
	Clock           sim.Freq

	XCDs, Engines, CUs int // in a whole GPU
	Arrays             int // in a shader engine
	SIMDs              int // in a CU
	Slots              int // in a SIMD
	WaveSize           int
	LDS                sim.Bytes // in a CU

	L2Line    sim.Bytes
	Memory    sim.Bytes
	Bandwidth sim.Rate // of device memory, at its peak
	// The peaks of L3 for reads and for writes, as far as the fabric lets them through; 0 without an L3.
	L3Bandwidth, L3WriteBandwidth sim.Rate
	Peaks                         Peaks
	Units

	Queues, SDMAEngines, XGMIEngines, SDMAQueues int
}

const agentColumns = "Node_Id,Logical_Node_Id,Agent_Type,Cpu_Cores_Count,Simd_Count,Cpu_Core_Id_Base,Simd_Id_Base," +
	"Max_Waves_Per_Simd,Lds_Size_In_Kb,Gds_Size_In_Kb,Num_Gws,Wave_Front_Size,Num_Xcc,Cu_Count,Array_Count,Num_Shader_Banks," +
	"Simd_Arrays_Per_Engine,Cu_Per_Simd_Array,Simd_Per_Cu,Max_Slots_Scratch_Cu,Gfx_Target_Version,Vendor_Id,Device_Id," +
	"Location_Id,Domain,Drm_Render_Minor,Num_Sdma_Engines,Num_Sdma_Xgmi_Engines,Num_Sdma_Queues_Per_Engine,Num_Cp_Queues," +
	"Max_Engine_Clk_Ccompute,Max_Engine_Clk_Fcompute,Sdma_Fw_Version,Fw_Version,Capability,Cu_Per_Engine,Max_Waves_Per_Cu," +
	"Family_Id,Workgroup_Max_Size,Grid_Max_Size,Local_Mem_Size,Hive_Id,Gpu_Id,Workgroup_Max_Dim_X,Workgroup_Max_Dim_Y," +
	"Workgroup_Max_Dim_Z,Grid_Max_Dim_X,Grid_Max_Dim_Y,Grid_Max_Dim_Z,Name,Vendor_Name,Product_Name,Model_Name"

// agents appends the rows of agent_info.csv. What is not modelled, such as a firmware version, is left blank.
func (h Hardware) agents(r row) row {
	const amd, maxWorkgroup, maxGrid = 0x1002, 1024, 1<<32 - 1
	arrays := max(h.Engines*h.Arrays, 1)
	gpu := map[string]string{"Agent_Type": "GPU", "Name": h.Target, "Vendor_Name": "AMD", "Product_Name": h.Product}
	for column, n := range map[string]int{
		"Cpu_Cores_Count": 0, "Simd_Count": h.CUs * h.SIMDs, "Max_Waves_Per_Simd": h.Slots, "Lds_Size_In_Kb": int(h.LDS / sim.KiB),
		"Wave_Front_Size": h.WaveSize, "Num_Xcc": h.XCDs, "Cu_Count": h.CUs, "Array_Count": arrays, "Num_Shader_Banks": h.Engines,
		"Simd_Arrays_Per_Engine": h.Arrays, "Cu_Per_Simd_Array": (h.CUs + arrays - 1) / arrays, "Simd_Per_Cu": h.SIMDs,
		"Gfx_Target_Version": h.TargetVersion, "Vendor_Id": amd, "Num_Sdma_Engines": h.SDMAEngines,
		"Num_Sdma_Xgmi_Engines": h.XGMIEngines, "Num_Sdma_Queues_Per_Engine": h.SDMAQueues, "Num_Cp_Queues": h.Queues,
		"Max_Engine_Clk_Fcompute": int(h.Clock / sim.MHz), "Cu_Per_Engine": h.CUs / max(h.Engines, 1),
		"Max_Waves_Per_Cu": h.Slots * h.SIMDs, "Workgroup_Max_Size": maxWorkgroup, "Grid_Max_Size": maxGrid,
		"Local_Mem_Size": int(h.Memory), "Workgroup_Max_Dim_X": maxWorkgroup, "Workgroup_Max_Dim_Y": maxWorkgroup,
		"Workgroup_Max_Dim_Z": maxWorkgroup, "Grid_Max_Dim_X": maxGrid, "Grid_Max_Dim_Y": maxGrid, "Grid_Max_Dim_Z": maxGrid,
	} {
		gpu[column] = strconv.Itoa(n)
	}
	values := map[string]string{"Agent_Type": "CPU", "Simd_Count": "0", "Name": "host", "Vendor_Name": "CPU", "Product_Name": "host"}
	for agent := range h.GPUs + 1 {
		values["Node_Id"], values["Logical_Node_Id"] = strconv.Itoa(agent), strconv.Itoa(agent)
		for column := range strings.SplitSeq(agentColumns, ",") {
			r = r.field(Field{Value: values[column]})
		}
		r, values = r.end(), gpu
	}
	return r
}
