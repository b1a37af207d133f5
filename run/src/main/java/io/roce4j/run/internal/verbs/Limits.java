package io.roce4j.run.internal.verbs;

import io.roce4j.codec.Mtu;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.internal.os.Libc;

/** What the device says of itself and its port, and holds programs to. */
final class Limits {
    static final int OBJECTS = 1 << 20;

    /** Each queue is a mapping, of which Linux allows a process 65,530. */
    static final int QUEUES = 1 << 14;

    static final int DEPTH = (1 << 16) - 1;
    static final int CQ_ENTRIES = (1 << 20) - 1;
    static final int SGE = DeviceLimits.MAX_SGE;
    static final int INLINE = 1024;

    private static final int RXE_VENDOR = 0xffffff;
    private static final long PAGE_SIZES = 0xfffff000L;
    private static final int CURRENT_QP_STATE_MOD = 1 << 7;
    private static final int SYSTEM_IMAGE_GUID = 1 << 11;
    private static final int RC_RNR_NAK = 1 << 12;
    private static final int SRQ_RESIZE = 1 << 13;
    private static final int WINDOWS = 1 << 17;
    private static final int MEMORY_EXTENSIONS = 1 << 21;
    private static final int WINDOWS_2B = 1 << 24;
    private static final int CAPABILITIES = CURRENT_QP_STATE_MOD
            | SYSTEM_IMAGE_GUID
            | RC_RNR_NAK
            | SRQ_RESIZE
            | WINDOWS
            | MEMORY_EXTENSIONS
            | WINDOWS_2B;
    private static final int ATOMIC_HCA = 1;
    private static final int ACK_DELAY = 15;
    private static final int EXTENDED_RESPONSE_LENGTH = 304;
    private static final int ODP_AND_IMPLICIT = 0b11;

    // The bits are SEND, RECV, WRITE, READ, ATOMIC and SRQ_RECV, from the lowest.
    private static final int ODP_RC = 0b111111;
    private static final int ODP_UC = 0b100111;
    private static final int ODP_UD = 0b100011;

    private static final int PORT_DOWN = 1;
    private static final int PORT_ACTIVE = 4;
    private static final int WIDTH_1X = 1;
    private static final int SPEED_10_GBIT = 4;
    private static final int LINK_DISABLED = 3;
    private static final int LINK_UP = 5;
    private static final int ETHERNET = 2;
    private static final int GRH_REQUIRED = 1;

    private Limits() {}

    /** Returns an unsigned {@code value} if it is in range. */
    static int check(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new Errno(Libc.EINVAL, name + " must be from " + least + " to " + most);
        }
        return value;
    }

    /** Writes {@code struct ib_uverbs_ex_query_device_resp}, which starts with the plain form. */
    static void describeDevice(Port port, Response out) {
        out.u64(0).bytes(port.guid()).bytes(port.guid()); // fw_ver, node_guid, sys_image_guid
        out.u64(Long.MAX_VALUE).u64(PAGE_SIZES); // max_mr_size, page_size_cap
        out.u32(RXE_VENDOR).u32(0).u32(0); // vendor_id, vendor_part_id, hw_ver
        out.u32(QUEUES).u32(DEPTH).u32(CAPABILITIES).u32(SGE).u32(SGE); // max_qp to max_sge_rd
        out.u32(QUEUES).u32(CQ_ENTRIES).u32(OBJECTS).u32(OBJECTS); // max_cq, max_cqe, max_mr, max_pd
        int reads = DeviceLimits.MAX_READ_DEPTH;
        out.u32(reads).u32(0).u32(reads * QUEUES).u32(reads).u32(0); // max_qp_rd_atom to max_ee_init_rd_atom
        out.u32(ATOMIC_HCA).u32(0).u32(0).u32(OBJECTS).u32(0).u32(0); // atomic_cap to max_raw_ethy_qp
        int groups = DeviceLimits.MAX_MULTICAST_GROUPS;
        out.u32(groups).u32(QUEUES).u32(groups * QUEUES); // max_mcast_grp to max_total_mcast_qp_attach
        out.u32(OBJECTS).u32(0).u32(0).u32(QUEUES).u32(DEPTH).u32(SGE); // max_ah to max_srq_sge
        out.u16(1).u8(ACK_DELAY).u8(1).skip(4); // max_pkeys, local_ca_ack_delay, phys_port_cnt
        out.u32(0).u32(EXTENDED_RESPONSE_LENGTH); // comp_mask, response_length
        out.u64(ODP_AND_IMPLICIT).u32(ODP_RC).u32(ODP_UC).u32(ODP_UD).skip(4); // odp_caps
        out.u64(0).u64(0).u64(CAPABILITIES); // timestamp_mask, hca_core_clock, device_cap_flags_ex
    }

    /** Writes {@code struct ib_uverbs_query_port_resp}. */
    static void describePort(Port port, boolean up, Response out) {
        out.u32(Port.CAPABILITIES)
                .u32((int) DeviceLimits.MAX_MESSAGE_LENGTH)
                .u32(0)
                .u32(0);
        out.u32(Port.GID_TABLE_LENGTH).u16(1).u16(0).u16(0); // gid_tbl_len, pkey_tbl_len, lid, sm_lid
        out.u8(up ? PORT_ACTIVE : PORT_DOWN).u8(Mtu.code(Mtu.MAX)).u8(Mtu.code(port.mtu()));
        out.u8(0).u8(1).skip(3); // lmc, max_vl_num
        out.u8(WIDTH_1X)
                .u8(SPEED_10_GBIT)
                .u8(up ? LINK_UP : LINK_DISABLED)
                .u8(ETHERNET)
                .u8(GRH_REQUIRED);
    }
}
