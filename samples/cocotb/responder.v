// A minimal RoCEv2 responder over IPv4: one RC QP that takes WRITE and READ. It is a model for simulation, which
// stores a whole frame and handles it in one clock. Memory outlasts a reset.
module responder #(
    parameter [23:0] QPN = 17,
    parameter [23:0] PEER_QPN = 18,
    parameter [31:0] RKEY = 32'h1234,
    parameter [63:0] BASE = 64'h10000,
    parameter SIZE = 1024,
    parameter MTU = 256
) (
    input clk,
    input rst,
    input [63:0] s_axis_tdata,
    input [7:0] s_axis_tkeep,
    input s_axis_tlast,
    input s_axis_tvalid,
    output reg s_axis_tready,
    output reg [63:0] m_axis_tdata,
    output reg [7:0] m_axis_tkeep,
    output reg m_axis_tlast,
    output reg m_axis_tvalid,
    input m_axis_tready
);
  localparam IP = 14, UDP = 34, BTH = 42, EXTENSION = 54;
  localparam WRITE_FIRST = 6, WRITE_MIDDLE = 7, WRITE_LAST = 8, WRITE_ONLY = 10, READ = 12;
  localparam READ_FIRST = 13, READ_MIDDLE = 14, READ_LAST = 15, READ_ONLY = 16, ACKNOWLEDGE = 17, ATOMIC_ACK = 18;
  localparam ACK = 8'h1f, NAK_SEQUENCE = 8'h60, NAK_INVALID = 8'h61, NAK_ACCESS = 8'h62;

  reg [7:0] memory[0:SIZE-1], rx[0:2047], tx[0:2047];
  integer rx_length, tx_length, tx_sent, i;
  reg [23:0] expected_psn, msn, read_psn;
  reg [63:0] write_at, read_at;
  reg [31:0] write_left, read_left;
  reg writing, reading, read_starts, nak_sent, failed;

  function [63:0] field(input integer at, input integer bytes);
    integer n;
    begin
      field = 0;
      for (n = 0; n < bytes; n = n + 1) field = {field[55:0], rx[at+n]};
    end
  endfunction

  task put(input integer at, input integer bytes, input [63:0] value);
    integer n;
    for (n = 0; n < bytes; n = n + 1) tx[at+n] = value >> 8 * (bytes - 1 - n);
  endtask

  // CRC-32 of eight bytes of ones and the IP packet, with ones for the fields that may change on the way.
  function [31:0] icrc(input of_tx, input integer stop);
    integer n;
    reg masked;
    begin
      icrc = ~0;
      for (n = IP - 8; n < stop; n = n + 1) begin
        masked = n < IP || n == IP + 1 || n == IP + 8 || n == IP + 10 || n == IP + 11
            || n == UDP + 6 || n == UDP + 7 || n == BTH + 4;
        icrc = icrc ^ (masked ? 8'hff : of_tx ? tx[n] : rx[n]);
        repeat (8) icrc = icrc >> 1 ^ (icrc[0] ? 32'hedb88320 : 0);
      end
      icrc = ~icrc;
    end
  endfunction

  // Builds a reply to the frame in rx, with `bytes` of memory from read_at.
  task reply(input [7:0] opcode, input [23:0] psn, input [7:0] syndrome, input integer bytes);
    integer n, payload;
    reg [1:0] pad;
    reg [31:0] sum;
    begin
      pad = -bytes;
      payload = opcode == READ_MIDDLE ? EXTENSION : EXTENSION + 4;
      tx_length = payload + bytes + pad + 4;
      tx_sent = 0;
      put(0, 6, field(6, 6));
      put(6, 8, {48'h020000000002, 16'h0800});
      put(IP, 8, {16'h4500, tx_length[15:0] - 16'd14, 32'h00004000});
      put(IP + 8, 4, 32'h40110000);
      put(IP + 12, 8, field(IP + 16, 4) << 32 | field(IP + 12, 4));
      sum = 0;
      for (n = IP; n < UDP; n = n + 2) sum = sum + {tx[n], tx[n+1]};
      sum = sum[15:0] + sum[31:16];
      put(IP + 10, 2, ~(sum[15:0] + sum[31:16]));
      put(UDP, 8, {16'hc000, 16'd4791, tx_length[15:0] - 16'd34, 16'h0000});
      put(BTH, 8, {opcode, 2'b01, pad, 4'h0, 16'hffff, 8'h00, PEER_QPN});
      put(BTH + 8, 8, {8'h00, psn, syndrome, msn});
      for (n = 0; n < bytes + pad; n = n + 1) tx[payload+n] = n < bytes ? memory[read_at-BASE+n] : 0;
      sum = icrc(1, tx_length - 4);
      put(tx_length - 4, 4, {sum[7:0], sum[15:8], sum[23:16], sum[31:24]});
    end
  endtask

  task refuse(input [23:0] psn, input [7:0] syndrome);
    begin
      reply(ACKNOWLEDGE, psn, syndrome, 0);
      failed = 1;
    end
  endtask

  task handle_frame;
    reg [7:0] opcode;
    reg [23:0] psn, ahead;
    reg [63:0] va;
    reg [31:0] length, owed;
    reg starts, ends, granted, fits;
    integer stop, payload, bytes, n;
    begin
      opcode = rx[BTH];
      psn = field(BTH + 9, 3);
      ahead = psn - expected_psn;
      va = field(EXTENSION, 8);
      length = field(EXTENSION + 12, 4);
      starts = opcode == WRITE_FIRST || opcode == WRITE_ONLY || opcode == READ;
      ends = opcode == WRITE_LAST || opcode == WRITE_ONLY;
      stop = IP + field(IP + 2, 2) - 4;
      payload = starts ? EXTENSION + 16 : EXTENSION;
      bytes = stop - payload - rx[BTH+1][5:4];
      owed = starts ? length : write_left;
      granted = length == 0 || field(EXTENSION + 8, 4) == RKEY && va >= BASE && length <= SIZE && va - BASE <= SIZE - length;
      case (opcode)
        READ: fits = bytes == 0;
        WRITE_FIRST, WRITE_MIDDLE: fits = bytes == MTU && bytes < owed;
        WRITE_LAST, WRITE_ONLY: fits = bytes <= MTU && bytes == owed;
        default: fits = 0;
      endcase
      if (failed || field(12, 2) != 16'h0800 || field(UDP + 2, 2) != 4791 || bytes < 0 || stop + 4 > rx_length
          || icrc(0, stop) != {rx[stop+3], rx[stop+2], rx[stop+1], rx[stop]} || rx[BTH+1][3:0] != 0
          || (field(BTH + 2, 2) & 16'h7fff) != 16'h7fff || field(BTH + 5, 3) != QPN
          || opcode > 31 || opcode >= READ_FIRST && opcode <= ATOMIC_ACK) begin
        // Dropped in silence.
      end else if (ahead != 0 && !ahead[23]) begin
        if (!nak_sent) reply(ACKNOWLEDGE, expected_psn, NAK_SEQUENCE, 0);
        nak_sent = 1;
      end else if (ahead != 0 && opcode != READ) begin
        reply(ACKNOWLEDGE, expected_psn - 1, ACK, 0);
      end else if (ahead == 0 && (!fits || starts == writing || (stop - BTH) % 4 != 0)) begin
        refuse(psn, NAK_INVALID);
      end else if (starts && !granted) begin
        refuse(psn, NAK_ACCESS);
      end else if (opcode == READ) begin
        {reading, read_starts, read_psn, read_at, read_left} = {2'b11, psn, va, length};
        if (ahead == 0) begin
          expected_psn = psn + (length == 0 ? 1 : (length + MTU - 1) / MTU);
          msn = msn + 1;
          nak_sent = 0;
        end
      end else begin
        if (starts) write_at = va;
        for (n = 0; n < bytes; n = n + 1) memory[write_at-BASE+n] = rx[payload+n];
        write_at = write_at + bytes;
        write_left = owed - bytes;
        writing = !ends;
        expected_psn = psn + 1;
        msn = msn + ends;
        nak_sent = 0;
        if (rx[BTH+8][7]) reply(ACKNOWLEDGE, psn, ACK, 0);
      end
    end
  endtask

  task next_read_response;
    begin
      reading = read_left > MTU;
      reply(read_starts ? (reading ? READ_FIRST : READ_ONLY) : (reading ? READ_MIDDLE : READ_LAST), read_psn, ACK,
            reading ? MTU : read_left);
      read_starts = 0;
      read_psn = read_psn + 1;
      read_at = read_at + MTU;
      read_left = read_left - MTU;
    end
  endtask

  always @(posedge clk) begin
    if (rst) begin
      {rx_length, tx_length, tx_sent, expected_psn, msn, writing, reading, nak_sent, failed} = 0;
    end else begin
      if (m_axis_tvalid && m_axis_tready) tx_sent = tx_sent + 8;
      if (s_axis_tvalid && s_axis_tready) begin
        for (i = 0; i < 8; i = i + 1) begin
          rx[rx_length] = s_axis_tdata[8*i+:8];
          rx_length = rx_length + s_axis_tkeep[i];
        end
        if (s_axis_tlast) begin
          handle_frame;
          rx_length = 0;
        end
      end
      if (reading && tx_sent >= tx_length) next_read_response;
    end
    s_axis_tready <= tx_sent >= tx_length;
    m_axis_tvalid <= tx_sent < tx_length;
    m_axis_tlast  <= tx_sent + 8 >= tx_length;
    if (tx_sent < tx_length) begin
      for (i = 0; i < 8; i = i + 1) begin
        m_axis_tdata[8*i+:8] <= tx[tx_sent+i];
        m_axis_tkeep[i] <= tx_sent + i < tx_length;
      end
    end
  end
endmodule
