package dev.connpool.recipes;

import org.apache.thrift.TBase;
import org.apache.thrift.TException;
import org.apache.thrift.TFieldIdEnum;
import org.apache.thrift.TProcessor;
import org.apache.thrift.TServiceClient;
import org.apache.thrift.TServiceClientFactory;
import org.apache.thrift.protocol.TMessage;
import org.apache.thrift.protocol.TMessageType;
import org.apache.thrift.protocol.TProtocol;

/** A Thrift service in the shape that the Thrift compiler generates, written out so that the build needs no compiler. */
final class Calculator {
    static final TProcessor PROCESSOR = (in, out) -> {
        TMessage call = in.readMessageBegin();
        int dividend = in.readI32();
        int divisor = in.readI32();
        in.readMessageEnd();
        out.writeMessageBegin(new TMessage(call.name, TMessageType.REPLY, call.seqid));
        out.writeBool(divisor != 0);
        out.writeI32(divisor == 0 ? 0 : dividend / divisor);
        out.writeMessageEnd();
        out.getTransport().flush();
    };

    private Calculator() {}

    public interface Iface {
        int divide(int dividend, int divisor) throws TException;
    }

    /** The service sends it as a flag, so it has no fields to read or write. */
    static final class DivisionByZero extends TException implements TBase<DivisionByZero, TFieldIdEnum> {
        @Override
        public TFieldIdEnum fieldForId(int id) {
            return null;
        }

        @Override
        public boolean isSet(TFieldIdEnum field) {
            return false;
        }

        @Override
        public Object getFieldValue(TFieldIdEnum field) {
            return null;
        }

        @Override
        public void setFieldValue(TFieldIdEnum field, Object value) {}

        @Override
        public DivisionByZero deepCopy() {
            return new DivisionByZero();
        }

        @Override
        public void clear() {}

        @Override
        public void read(TProtocol in) {}

        @Override
        public void write(TProtocol out) {}

        @Override
        public int compareTo(DivisionByZero other) {
            return 0;
        }
    }

    static final class Client extends TServiceClient implements Iface {
        Client(TProtocol in, TProtocol out) {
            super(in, out);
        }

        @Override
        public int divide(int dividend, int divisor) throws TException {
            oprot_.writeMessageBegin(new TMessage("divide", TMessageType.CALL, ++seqid_));
            oprot_.writeI32(dividend);
            oprot_.writeI32(divisor);
            oprot_.writeMessageEnd();
            oprot_.getTransport().flush();
            iprot_.readMessageBegin();
            boolean defined = iprot_.readBool();
            int quotient = iprot_.readI32();
            iprot_.readMessageEnd();
            if (!defined) {
                throw new DivisionByZero();
            }
            return quotient;
        }

        static final class Factory implements TServiceClientFactory<Client> {
            @Override
            public Client getClient(TProtocol protocol) {
                return new Client(protocol, protocol);
            }

            @Override
            public Client getClient(TProtocol in, TProtocol out) {
                return new Client(in, out);
            }
        }
    }
}
