#!/usr/bin/env bash
# instruction_list.sh FILE: writes the cases of instructions.cu, which explains the registers.
set -euo pipefail
exec >"$1"

# exact INPUTS CODE...
exact() { near 0 "$@"; }

# near DISTANCE INPUTS CODE...: a GPU only approximates these, to within so many last places.
near() {
  local code
  for code in "${@:3}"; do printf 'CASE(%s, %s, "%s;")\n' "$2" "$1" "$code"; done
}

one16=' w, x' two16=' w, x, y' three16=' w, x, y, z'
one32=' d, a' two32=' d, a, b' three32=' d, a, b, c'
one64=' D, A' two64=' D, A, B' three64=' D, A, B, C'

# ---- Integers ----
exact integers {add,sub,mul.lo,mul.hi,div,rem,min,max}.{{s,u}16"$two16",{s,u}32"$two32",{s,u}64"$two64"}
exact integers {mad.lo,mad.hi,sad}.{{s,u}16"$three16",{s,u}32"$three32",{s,u}64"$three64"}
exact integers {abs,neg}.{s16"$one16",s32"$one32",s64"$one64"} {add,sub}.sat.s32"$two32" mad.hi.sat.s32"$three32"
exact integers mul.wide.{s,u}{'16 d, x, y','32 D, a, b'} mad.wide.{s,u}{'16 d, x, y, c','32 D, a, b, C'}
exact integers mul24.{lo,hi}.{s,u}32"$two32" mad24.{lo,hi}.{s,u}32"$three32"
exact integers {add,min,max}.{s,u}16x2"$two32" {min,max}.relu.{s16x2,s32}"$two32"
exact integers dp4a.{s,u}32.{s,u}32"$three32" dp2a.{lo,hi}.{s,u}32.{s,u}32"$three32"
exact integers 'add.cc.u32 o0, a, b; addc.cc.u32 o1, b, c; addc.u32 d, c, 0' 'add.cc.u64 O0, A, B; addc.u64 D, C, A' \
  'sub.cc.u32 o0, a, b; subc.cc.u32 o1, b, c; subc.u32 d, c, 0' 'sub.cc.u64 O0, A, B; subc.u64 D, C, A' \
  'mad.lo.cc.u32 o0, a, b, c; madc.hi.cc.u32 o1, a, b, c; addc.u32 d, 0, 0' 'mad.hi.cc.u64 O0, A, B, C; madc.lo.u64 D, A, C, B'
exact integers {vadd,vsub,vavrg,vabsdiff,vmin,vmax}{2,4}.{s32.s32.s32,u32.u32.u32}{,.sat,.add}"$three32" \
  vset{2,4}.{s32.s32,u32.u32}.{lt,ne}"$three32"

# ---- Bits ----
exact integers {and,or,xor}.{b16"$two16",b32"$two32",b64"$two64"} {not,cnot}.{b16"$one16",b32"$one32",b64"$one64"}
exact integers {shl.b,shr.u,shr.s}{'16 w, x, b',32"$two32",'64 D, A, b'} 'shl.b64 D, A, 37' 'shr.u64 D, A, 64'
exact integers {popc.b,clz.b,bfind{,.shiftamt}.{s,u}}{32"$one32",'64 d, A'} brev.{b32"$one32",b64"$one64"}
exact integers 'and.b32 b, b, 255; and.b32 c, c, 255; '{bfe.{s,u}{32"$three32",'64 D, A, b, c'},'bfi.b32 d, a, r3, b, c','bfi.b64 D, A, C, b, c'}
exact integers shf.{l,r}.{wrap,clamp}.b32"$three32" {bmsk.{wrap,clamp}.b,szext.{wrap,clamp}.{s,u}}32"$two32"
exact integers prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}"$three32" "lop3.b32$three32, "{0x96,0xe8,0x1b}
exact integers 'and.b32 b, b, 31; rem.s32 c, c, 9; fns.b32 d, a, b, c'
exact integers 'mov.b64 D, {b, a}' 'mov.b64 {o0, o1}, A' 'mov.b32 d, {y, x}' 'mov.b32 {x, w}, a' 'mov.b64 D, {x, y, z, x}' \
  '.reg .b128 wide; mov.b128 wide, {A, B}; mov.b128 {O0, D}, wide'

# ---- Comparisons ----
exact integers setp.{eq,ne,lt,le,gt,ge}.{'s16 q, x, y','u32 q, a, b','s32 q, a, b','s64 q, A, B','u64 q, A, B'}
exact integers 'setp.lt.'{and,or,xor}'.s32 q|p, a, b, !p; selp.b32 d, 1, 2, p' 'set.lt.'{u32,f32}'.u32 d, a, b' \
  "slct.b32.s32$three32" 'selp.b64 D, A, B, p' '@!p mov.b32 d, a'
exact singles setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}{,.ftz}'.f32 q, a, b' slct{,.ftz}.b32.f32"$three32"
exact doubles setp.{eq,ne,lt,ge,neu,gtu,nan}'.f64 q, A, B' testp.{finite,infinite,number,notanumber,normal,subnormal}'.f64 q, A'
exact singles testp.{finite,infinite,number,notanumber,normal,subnormal}'.f32 q, a'
exact halves setp.{lt,neu}{,.ftz}'.f16 q, x, y' 'setp.le.f16x2 q|p, a, b; selp.b32 d, 1, 2, p' set.gtu.{f16x2,u32}.f16x2"$two32"
exact bfloats 'setp.lt.bf16 q, x, y' set.eq.{bf16x2,u32}.bf16x2"$two32"

# ---- Floats ----
exact singles {add,sub,mul}.{rn,rz,rm,rp}{,.ftz}.f32"$two32" div.{rn,rz,rm,rp}{,.ftz}.f32"$two32" {add,mul}.rn.sat.f32"$two32"
exact singles fma.{rn,rz,rm,rp}{,.ftz}{,.sat}.f32"$three32" {sqrt,rcp}.{rn,rz,rm,rp}{,.ftz}.f32"$one32"
exact singles {abs,neg}{,.ftz}.f32"$one32" {min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32"$two32" copysign.f32"$two32"
exact doubles {add,sub,mul,div}.{rn,rz,rm,rp}.f64"$two64" fma.{rn,rz,rm,rp}.f64"$three64" {sqrt,rcp}.{rn,rz,rm,rp}.f64"$one64"
exact doubles {abs,neg}.f64"$one64" {min,max,copysign}.f64"$two64"
exact halves {add,sub,mul}.rn{,.ftz,.sat}.{f16"$two16",f16x2"$two32"} fma.rn{,.ftz,.sat,.relu}.{f16"$three16",f16x2"$three32"}
exact halves {abs,neg}{,.ftz}.f16x2"$one32" {min,max}{,.ftz,.NaN,.xorsign.abs}.f16x2"$two32"
exact bfloats {add,sub,mul}.rn.{bf16"$two16",bf16x2"$two32"} fma.rn{,.relu}.{bf16"$three16",bf16x2"$three32"}
exact bfloats {abs,neg}.bf16x2"$one32" {min,max}{,.NaN}.bf16x2"$two32"
near 4 singles {rcp,sqrt,rsqrt,ex2}.approx{,.ftz}.f32"$one32" div.{approx,full}{,.ftz}.f32"$two32"
near 128 singles tanh.approx.f32"$one32"
# The error of these is bounded as a difference, and not as a ratio.
near 16 singles 'min.f32 a, a, 3.0; max.f32 a, a, -3.0; '{sin,cos}'.approx.f32 d, a; add.rn.f32 d, d, 3.0' \
  lg2.approx{,.ftz}'.f32 d, a; add.rn.f32 d, d, 200.0'
near 4 doubles {rcp,rsqrt}'.approx.ftz.f64 A, A; mov.b64 {o0, d}, A' rsqrt.approx.f64"$one64"
near 2 halves {ex2,tanh}.approx.f16"$one16"
near 2 bfloats {ex2.approx.ftz,tanh.approx}.bf16"$one16"

# ---- Conversions ----
exact integers cvt{,.sat}.{s,u}{8,16,32}'.s64 d, A' cvt{,.sat}.{s,u}{8,16}'.u32 d, a' cvt.{s,u}64.{s,u}{8,16,32}' D, a' \
  cvt.sat.{'u32.s32 d, a','s32.u32 d, a','u64.s64 D, A','s64.u64 D, A','u64.s32 D, a','u16.s8 d, a'}
exact integers cvt.{rn,rz,rm,rp}.{f32.{s,u}{'32 d, a','64 d, A'},f64.{s,u}{'32 D, a','64 D, A'},{f16,bf16}.{'s32 w, a','u64 w, A'}} \
  cvt.rn.f32.{s,u}{8,16}' d, x' cvt.pack.sat.{s,u}16.s32"$two32" cvt.pack.sat.{s,u}{8,4}.s32.b32"$three32"
exact singles cvt.{rni,rzi,rmi,rpi}{,.ftz}.{{s32,u32,f32}'.f32 d, a',{s,u}'64.f32 D, a'} cvt.rzi.{s,u}{8,16}'.f32 d, a'
exact doubles cvt.{rni,rzi,rmi,rpi}.{{s,u}'32.f64 d, A',{s64,u64,f64}'.f64 D, A'} cvt.rzi.{s,u}{8,16}'.f64 d, A'
exact doubles cvt.{rn,rz,rm,rp}.{{,ftz.}'f32.f64 d, A',{f16,bf16}'.f64 w, A'} 'cvt.sat.f64.f64 D, A'
exact singles cvt{,.ftz}'.f64.f32 D, a' cvt{.sat,.ftz}'.f32.f32 d, a' cvt.{rn,rz,rm,rp}.{f16,bf16}'.f32 w, a' \
  cvt.{rn,rz}{,.relu,.satfinite}.{f16x2,bf16x2}.f32"$two32" cvt.{rna,rn,rz,rn.relu,rna.satfinite}.tf32.f32"$one32" \
  cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}'.f32 w, a, b'
exact halves cvt.{'f32.f16 d','f64.f16 D',rzi.{'s32.f16 d','u64.f16 D','s16.f16 w','u8.f16 d'},'rni.f16.f16 w','rn.bf16.f16 w'}', x' \
  cvt.rn.satfinite.{e4m3x2,e5m2x2}'.f16x2 w, a'
exact bfloats cvt.{'f32.bf16 d','f64.bf16 D','rni.s32.bf16 d','rzi.s64.bf16 D','rmi.bf16.bf16 w','rn.f16.bf16 w'}', x'
exact integers cvt.rn.f16x2.{e4m3x2,e5m2x2}' d, x'

# ---- Memory ----
exact integers ld.global.{{s,u}{8,16,32}' D, [cell]','s8 d, [cell+3]','v4.u16 {x, y, w, z}, [cell]','v2.u32 {d, o0}, [cell]'} \
  st.global.{'u8 [cell+1], a','v2.u16 [cell+4], {x, y}','v4.u8 [cell], {a, b, c, a}'}
exact integers atom.{global,shared}.{{add.u,inc.u,dec.u,{min,max}.{s,u},{and,or,xor,exch}.b}'32 d, [CELL], a',{add.u,{min,max}.{s,u},exch.b}'64 D, [CELL], A',cas.b{'16 w, [CELL], x, y','32 d, [CELL], a, b','64 D, [CELL], A, B'}} |
  sed '/shared/ s/CELL/near/; s/CELL/cell/'
exact singles 'atom.global.add.f32 d, [cell], a' 'atom.shared.add.f32 d, [near], a' 'red.global.add.v2.f32 [cell], {a, b}'
exact doubles 'atom.global.add.f64 D, [cell], A' 'red.shared.add.f64 [near], A'
exact halves 'atom.global.add.noftz.'{'f16 w, [cell], x','f16x2 d, [cell], a'} 'red.global.max.noftz.v2.f16x2 [cell], {a, b}'
exact bfloats 'atom.global.add.noftz.'{'bf16 w, [cell], x','bf16x2 d, [cell], a'}

# ---- Warps and blocks ----
exact integers 'shfl.sync.'{idx,up,down,bfly}'.b32 d|q, a, b, '{0,31,0x181f,0x1800,0x101f,7}', -1'
exact integers 'vote.sync.'{'ballot.b32 d',{any,all,uni}'.pred q'}', p, '{-1,quad} 'elect.sync d|q, -1' 'activemask.b32 d'
exact integers 'and.b32 a, a, 3; match.'{'any.sync.b32 d','all.sync.b32 d|q'}', a, '{-1,quad} 'match.any.sync.b64 d, A, -1'
exact integers redux.sync.{{add,min,max}.{s,u},{and,or,xor}.b}'32 d, a, '{-1,quad}
exact integers 'bar.red.'{'popc.u32 d',{and,or}'.pred q'}', 1, 64, p' 'mov.u32 d, %%lanemask_'{eq,lt,le,gt,ge}

# ---- Matrices ----
o2='{o0, o1}' o4='{o0, o1, o2, o3}' o8='{o0, o1, o2, o3, o4, o5, o6, o7}'
a2='{r0, r1}' a4='{r0, r1, r2, r3}' b2='{r4, r5}' c2='{r6, r7}' c4='{r8, r9, r10, r11}'
mma=mma.sync.aligned
exact integers 'ldmatrix.sync.aligned.m8n8.'{x1{,.trans}'.shared.b16 {o0}',x2{,.trans}".shared.b16 $o2",x4{,.trans}".shared.b16 $o4"}', [row]' \
  'bar.sync 0; stmatrix.sync.aligned.m8n8.x4'{,.trans}".shared.b16 [row], $a4; bar.sync 0" "movmatrix.sync.aligned.m8n8.trans.b16$one32"
for inputs in mild_halves halves; do
  exact $inputs "$mma.m16n8k16.row.col."{"f32.f16.f16.f32 $o4, $a4, $b2, $c4","f16.f16.f16.f16 $o2, $a4, $b2, $c2"} \
    "$mma.m16n8k8.row.col."{"f32.f16.f16.f32 $o4, $a2, {r4}, $c4","f16.f16.f16.f16 $o2, $a2, {r4}, $c2"}
done
for inputs in mild_bfloats bfloats; do
  exact $inputs "$mma.m16n8k"{"16.row.col.f32.bf16.bf16.f32 $o4, $a4, $b2","8.row.col.f32.bf16.bf16.f32 $o4, $a2, {r4}"}", $c4" \
    "$mma.m16n8k"{"8.row.col.f32.tf32.tf32.f32 $o4, $a4, $b2","4.row.col.f32.tf32.tf32.f32 $o4, $a2, {r4}"}", $c4"
done
exact mild_halves "$mma.m16n8k32.row.col.f32."{e4m3.e4m3,e5m2.e4m3}".f32 $o4, $a4, $b2, $c4"
exact doubles "$mma.m8n8k4.row.col.f64.f64.f64.f64 {O0, D}, {A}, {B}, {C, A}"
exact integers "$mma.m16n8k"{32.row.col{,.satfinite}.s32.{s8.s8,u8.s8}.s32,64.row.col.s32.s4.u4.s32,256.row.col.s32.b1.b1.s32.and.popc}" $o4, $a4, $b2, $c4" \
  "$mma.m8n8k16.row.col.s32.s8.u8.s32 $o2, {r0}, {r4}, $c2"
# Where a fragment's elements lie is not promised, so these go from memory to memory.
i8='{r0, r1, r2, r3, r4, r5, r6, r7}' j8='{r8, r9, r10, r11, r12, r13, r14, r15}'
for shape in m16n16k16 m32n8k16 m8n32k16; do
  for order in row col; do
    load=".sync.aligned.$order.$shape.shared"
    exact mild_halves "wmma.load.a$load.f16 $i8, [tile], 32; wmma.load.b$load.f16 $j8, [tile+32], 32; wmma.load.c$load.f32 $o8, [tile], 32; wmma.mma.sync.aligned.$order.$order.$shape.f32.f32 $o8, $i8, $j8, $o8; bar.sync 0; wmma.store.d$load.f32 [tile], $o8, 32; bar.sync 0; ld.shared.v4.b32 $o4, [row]; ld.shared.v4.b32 {o4, o5, o6, o7}, [row+512]"
  done
done
exact integers "wmma.load.c.sync.aligned.row.m16n16k16.shared.f32 $o8, [tile], 16"
