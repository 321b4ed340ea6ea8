package dev.connpool.autoconfigure.actuate;

import java.util.List;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Refuses a write to {@link PoolsEndpoint} with a field that it cannot apply. Actuator would drop that field. */
final class UnknownArgumentAdvisor implements OperationInvokerAdvisor {

    @Override
    public OperationInvoker apply(
            EndpointId id, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (!id.equals(EndpointId.of(PoolsEndpoint.ID)) || type != OperationType.WRITE) {
            return invoker;
        }
        List<String> known =
                parameters.stream().map(OperationParameter::getName).toList();
        return context -> {
            List<String> unknown = context.getArguments().keySet().stream()
                    .filter(name -> !known.contains(name))
                    .toList();
            return unknown.isEmpty()
                    ? invoker.invoke(context)
                    : PoolsWebExtension.error(
                            WebEndpointResponse.STATUS_BAD_REQUEST,
                            "Cannot change %s here, only %s".formatted(unknown, known.subList(1, known.size())));
        };
    }
}
