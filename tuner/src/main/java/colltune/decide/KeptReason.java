package colltune.decide;

import java.util.Locale;

/**
 * Why the default stays in a range of message sizes. A run's summary stores the name in lower case for each range
 * without a rule. The reports and a night's advice read it from there.
 */
public enum KeptReason {
    /** Every other choice was slower, or a rival component stays because tuned showed no sure gain over it. */
    DEFAULT_WON,
    /** Another choice was as fast, or gained too little for a rule. */
    TIE,

    /**
     * Another choice may be faster, but its gain did not stand out from the noise, or did not hold in fresh launches.
     */
    TOO_NOISY,
    /** The fastest choice is one that this set may not hold. */
    UNSAFE,

    /**
     * The fastest choice loses in another calling style or layout, at other message sizes, or as a step of another
     * call. Also used if a rival component stays because tuned was slower or broke in some call.
     */
    LOSES_ELSEWHERE,
    NOT_MEASURED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
